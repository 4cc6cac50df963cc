// The live plots of temperature, energy and pressure.
import uPlot from "uplot";
import { byId, cssValue, element, setText } from "./dom";
import { fixed, prefixed, rounded } from "./format";
import type { Row } from "./protocol";
import { unitsNamed } from "./units";

/** More would not show. Beyond it every other row is dropped, so that a plot still covers the whole run. */
const MAX_POINTS = 1000;

interface Quantity {
  id: string;
  name: string;
  colour: string;
  value: (row: Row) => number;
  text: (value: number, row: Row) => string;
}

const QUANTITIES: Quantity[] = [
  {
    id: "temperature",
    name: "Temperature",
    colour: "--warm",
    value: (row) => row.temperature,
    text: (value, { units }) => `${fixed(value, units === "lj" ? 3 : 0)} ${unitsNamed(units).temperature}`,
  },
  {
    id: "energy",
    name: "Potential energy",
    colour: "--accent",
    value: (row) => row.potentialEnergy / row.atoms,
    text: (value, { units }) => `${fixed(value, 3)} ${unitsNamed(units).energy}${units === "real" ? "" : "/atom"}`,
  },
  {
    id: "pressure",
    name: "Pressure",
    colour: "--good",
    value: (row) => row.pressure * unitsNamed(row.units).pressure[1],
    text: (value, { units }) => `${fixed(value, units === "real" ? 1 : 3)} ${unitsNamed(units).pressure[0]}`,
  },
];

class Plot {
  private rows: Row[] = [];
  private readonly readout = element("span");
  private readonly chart: uPlot;

  constructor(private readonly quantity: Quantity) {
    const holder = element("div", { className: "chart" });
    const caption = element("figcaption", {}, element("span", { className: "label" }, quantity.name), this.readout);
    this.readout.id = `${quantity.id}-readout`;
    byId("plots").append(element("figure", {}, caption, holder));

    const axis: uPlot.Axis = {
      stroke: cssValue("--muted"),
      font: `11px ${getComputedStyle(holder).fontFamily}`,
      grid: { stroke: cssValue("--raised"), width: 1 },
      ticks: { show: false },
      gap: 4,
    };
    const size = () => ({ width: holder.clientWidth, height: holder.clientHeight });
    const stepLabel = (step: number) => (Number.isInteger(step) ? (step ? prefixed(step) : "step 0") : "");
    const options: uPlot.Options = {
      ...size(),
      padding: [8, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, sync: { key: "plots" } },
      scales: { x: { time: false } },
      series: [{}, { stroke: cssValue(quantity.colour), width: 1.5, points: { show: false } }],
      axes: [
        { ...axis, size: 24, gap: 7, space: 60, values: (_, steps) => steps.map(stepLabel) },
        { ...axis, size: 46, space: 24, values: (_, values) => values.map((value) => rounded(value, 6)) },
      ],
      hooks: { setCursor: [(chart) => this.showValue(chart.cursor.idx)] },
    };
    this.chart = new uPlot(options, [[], []], holder);
    new ResizeObserver(() => this.chart.setSize(size())).observe(holder);
  }

  show(rows: Row[]): void {
    this.rows = rows;
    const values = rows.map(this.quantity.value).map((value) => (Number.isFinite(value) ? value : null));
    this.chart.setData([rows.map((row) => row.step), values]);
    this.showValue(this.chart.cursor.idx);
  }

  /** The value under the pointer, or else the latest. */
  private showValue(index?: number | null): void {
    const row = this.rows.at(index ?? -1);
    const value = row ? this.quantity.value(row) : NaN;
    setText(this.readout, row && Number.isFinite(value) ? this.quantity.text(value, row) : "–");
  }
}

export class Plots {
  private readonly plots = QUANTITIES.map((quantity) => new Plot(quantity));
  private kept: Row[] = [];
  private latest?: Row;
  private seen = 0;
  private stride = 1;

  clear(): void {
    this.forget();
    this.show();
  }

  append(rows: Row[]): void {
    if (!rows.length) return;
    for (const row of rows) {
      // `reset_timestep` and `clear` start another curve.
      if (this.latest && (row.step < this.latest.step || row.units !== this.latest.units)) this.forget();
      if (row.step !== this.latest?.step && this.seen++ % this.stride === 0) this.kept.push(row);
      if (this.kept.length > MAX_POINTS) {
        this.kept = this.kept.filter((_, index) => index % 2 === 0);
        this.stride *= 2;
      }
      this.latest = row;
    }
    this.show();
  }

  private forget(): void {
    [this.kept, this.latest, this.seen, this.stride] = [[], undefined, 0, 1];
  }

  private show(): void {
    const { kept, latest } = this;
    const rows = latest ? [...kept.filter((row) => row.step < latest.step), latest] : [];
    for (const plot of this.plots) plot.show(rows);
  }
}
