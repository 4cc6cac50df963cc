// Gathers a run's output into a few reports a second, and times its steps.
import type { Listener, Report, Row } from "../protocol";

const REPORT_MS = 100;
const TIMING_MS = 1000;

export class Reporter implements Listener {
  private log = "";
  private rows: Row[] = [];
  private step?: number;
  private atoms = 0;
  private rate?: number;
  private timing?: { since: number; step: number };
  private reportedAt = 0;
  private timer?: number;

  constructor(
    private readonly deliver: (report: Omit<Report, "hasThermostat">) => void,
    private readonly moved: () => void,
  ) {}

  line(text: string): void {
    this.log += `${text}\n`;
    this.reportSoon();
  }

  row(row: Row): void {
    this.rows.push(row);
    [this.atoms, this.step] = [row.atoms, row.step];
    this.moved();
    this.reportSoon();
  }

  reached(step: number): void {
    const now = performance.now();
    if (!this.timing || step < this.timing.step) this.timing = { since: now, step };
    const [elapsed, steps] = [now - this.timing.since, step - this.timing.step];
    if (elapsed > TIMING_MS) {
      this.rate = (this.atoms * steps * 1000) / elapsed;
      this.timing = { since: now, step };
    }
    this.step = step;
    // Every run has a row once it is set up.
    if (this.atoms) this.moved();
    this.reportSoon();
  }

  /** Keeps a pause, or the set-up of another run, out of the rate. */
  rested(): void {
    this.timing = undefined;
  }

  report(): void {
    this.close();
    this.deliver({ log: this.log, rows: this.rows, step: this.step, atomStepsPerSecond: this.rate });
    [this.log, this.rows, this.reportedAt] = ["", [], performance.now()];
  }

  close(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** A timer alone would not do: none fires while a script loops without stepping. */
  private reportSoon(): void {
    if (performance.now() - this.reportedAt > REPORT_MS) this.report();
    else this.timer ??= setTimeout(() => this.report(), REPORT_MS);
  }
}
