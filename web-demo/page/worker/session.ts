// Carries out the page's requests on an open engine.
import { type Engine, Run } from "../../generated/engine";
import { MAX_FILE_BYTES } from "../limits";
import type { Request, Script } from "../protocol";
import type { Painter } from "./painter";
import { post } from "./post";
import { Reporter } from "./reporter";

const LISTING_MS = 500;

export class Session {
  private current?: { run: Run; reporter: Reporter };
  private listingTimer?: number;

  constructor(
    private readonly engine: Engine,
    private readonly painter: Painter,
  ) {}

  async handle(request: Request): Promise<void> {
    const { engine, painter, current } = this;
    switch (request.type) {
      case "resize":
        return painter.resize(request.width, request.height);
      case "look":
        return painter.setLook(request.look);
      case "run":
        post({ type: "started", run: request.run });
        await this.abandon();
        return this.start(request.run, request.script, request.paused);
      case "pause":
      case "resume":
      case "step":
        current?.reporter.rested();
        return current?.run[request.type]();
      case "temperature":
        return current?.run.setTemperature(request.target);
      case "check": {
        const problems = engine.check(request.script.name, request.script.text);
        return post({ type: "checked", ticket: request.ticket, problems });
      }
      case "put":
        return this.put(request.name, request.bytes);
      case "remove":
        engine.remove(request.name);
        return this.listSoon(0);
      case "get": {
        const bytes = engine.get(request.name);
        if (bytes) post({ type: "file", name: request.name, contents: new Blob([bytes]) });
      }
    }
  }

  /** Waits for the run to close its files, which the next may open again. */
  private async abandon(): Promise<void> {
    if (!this.current) return;
    const { run, reporter } = this.current;
    this.current = undefined;
    run.abandon();
    await run.outcome;
    reporter.close();
    run.free();
  }

  private start(id: number, { name, text }: Script, paused: boolean): void {
    const reporter = new Reporter(
      (report) => {
        if (this.current?.run !== run) return;
        post({ type: "report", run: id, report: { ...report, hasThermostat: run.hasThermostat } });
        this.listSoon(LISTING_MS);
      },
      () => this.painter.invalidate(),
    );
    const run: Run = new Run(this.engine, name, text, reporter);
    this.current = { run, reporter };
    if (paused) run.pause();
    this.painter.setView(run.takeView());
    void run.outcome.then((problem) => {
      reporter.report();
      this.listSoon(0);
      post({ type: "ended", run: id, problem });
    });
  }

  private put(name: string, bytes: Uint8Array): void {
    const others = this.engine.list().filter((file) => file.name !== name);
    if (others.reduce((sum, { size }) => sum + size, bytes.length) > MAX_FILE_BYTES) {
      return post({ type: "refused", name });
    }
    this.engine.put(name, bytes);
    this.listSoon(0);
  }

  private listSoon(delay: number): void {
    if (delay && this.listingTimer !== undefined) return;
    clearTimeout(this.listingTimer);
    this.listingTimer = setTimeout(() => {
      this.listingTimer = undefined;
      post({ type: "files", files: this.engine.list() });
    }, delay);
  }
}
