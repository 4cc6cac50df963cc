// What the page, its worker and the engine say to each other.

export type Colouring = "element" | "energy" | "coordination";

export interface Look {
  yaw: number;
  pitch: number;
  zoom: number;
  colouring: Colouring;
  /** The share of the cell that is cut away. */
  cut: number;
  /** Red, green and blue, from 0 to 1. */
  background: number[];
}

/** A colour in the legend: red, green and blue, from 0 to 255. */
export interface Key {
  label: string;
  colour: number[];
}

/** A row of thermo output, in the script's units. */
export interface Row {
  step: number;
  time: number;
  atoms: number;
  temperature: number;
  potentialEnergy: number;
  pressure: number;
  units: string;
}

export interface Problem {
  message: string;
  help?: string;
  /** Innermost first. */
  places: { file: string; line: number }[];
  /** As the command line prints it. */
  rendered: string;
}

export interface Adapter {
  name: string;
  isSoftware: boolean;
}

export interface Script {
  name: string;
  text: string;
}

export interface FileEntry {
  name: string;
  size: number;
}

/** What a run has done since its last report. */
export interface Report {
  log: string;
  rows: Row[];
  step?: number;
  atomStepsPerSecond?: number;
  hasThermostat: boolean;
}

/** What the engine tells of a run. */
export interface Listener {
  line(text: string): void;
  row(row: Row): void;
  /** The GPU has done this step. */
  reached(step: number): void;
  /** A `run` or a `minimize` has ended. */
  rested(): void;
}

export type Trouble = "insecure" | "no-webgpu" | "no-adapter" | "wrong" | "lost" | "crashed";

export type Request =
  | { type: "open"; canvas: OffscreenCanvas }
  | { type: "resize"; width: number; height: number }
  | { type: "look"; look: Look }
  | { type: "run"; run: number; script: Script; paused: boolean }
  | { type: "pause" | "resume" | "step" }
  | { type: "temperature"; target?: number }
  | { type: "check"; ticket: number; script: Script }
  | { type: "put"; name: string; bytes: Uint8Array }
  | { type: "remove" | "get"; name: string };

export type Answer =
  | { type: "ready"; adapter: Adapter }
  | { type: "trouble"; trouble: Trouble; detail: string }
  | { type: "started"; run: number }
  | { type: "report"; run: number; report: Report }
  | { type: "ended"; run: number; problem?: Problem }
  | { type: "checked"; ticket: number; problems: Problem[] }
  | { type: "legend"; colouring: Colouring; keys: Key[] }
  | { type: "files"; files: FileEntry[] }
  | { type: "file"; name: string; contents: Blob }
  | { type: "refused"; name: string };
