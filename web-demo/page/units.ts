// How each of LAMMPS's unit systems is shown. A factor takes a script's value to the unit named beside it.

export interface Units {
  temperature: string;
  energy: string;
  pressure: [name: string, factor: number];
  time: [name: string, factor: number];
}

const METAL: Units = { temperature: "K", energy: "eV", pressure: ["GPa", 1e-4], time: ["ps", 1] };
const REAL: Units = { temperature: "K", energy: "kcal/mol", pressure: ["MPa", 0.101325], time: ["ps", 1e-3] };
const LJ: Units = { temperature: "ε/k", energy: "ε", pressure: ["ε/σ³", 1], time: ["τ", 1] };

export const unitsNamed = (name: string): Units => (name === "real" ? REAL : name === "lj" ? LJ : METAL);
