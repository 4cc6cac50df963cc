// Scripts that several tests use.

/** 216 atoms of hot silicon, ready for fixes. */
export const CRYSTAL = `units metal
lattice diamond 5.431
region cell block 0 3 0 3 0 3
create_box 1 cell
create_atoms 1 box
mass 1 28.0855
pair_style sw
pair_coeff * * Si.sw Si
velocity all create 1000 4711
`;

/** A log's thermo rows, as arrays of numbers. */
export function thermoRows(log) {
  const rows = log.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return rows.filter((row) => row.length > 2 && row.every(Number.isFinite));
}
