// Numbers as people read them.

export const count = (value: number): string => value.toLocaleString("en");

export const rounded = (value: number, digits: number): string =>
  value.toLocaleString("en", { maximumSignificantDigits: digits }).replace("-", "−");

export const fixed = (value: number, decimals: number): string =>
  value
    .toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals })
    .replace("-", "−");

/** Such as `12.3 M`, with the unit straight after the prefix. */
export function prefixed(value: number, unit = ""): string {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Number(value.toPrecision(3))) / 3)));
  return `${rounded(value / 1000 ** power, 3)} ${["", "k", "M", "G"][power]}${unit}`.trim();
}
