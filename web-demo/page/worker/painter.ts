// Draws frames beside the run, which never waits for one. One frame at a time is on the device.
import type { View } from "../../generated/engine";
import type { Look } from "../protocol";
import { post } from "./post";

/** While nobody is turning the view, the run gets this many times the device's time that a frame takes. */
const RUN_SHARE = 3;
const LONGEST_REST_MS = 1000;
const LEGEND_MS = 1000;
/** Canvas pixels to a CSS pixel. It is sharp on a dense screen, and smooths the edges on any other. */
const SCALE = 2;

const nextFrame = () => new Promise(requestAnimationFrame);

export class Painter {
  private readonly context: GPUCanvasContext;
  private view?: View;
  private nextView?: View;
  private look?: Look;
  private size = { width: 0, height: 0 };
  /** Whether the canvas and the legend are behind the atoms, and whether a person is waiting for the canvas. */
  private stale = { picture: false, legend: false, urgently: false };
  /** Until a run is set up its energies are zero, and colours fitted to those would be wrong for long. */
  private hasAtoms = false;
  private busy = false;
  private restUntil = 0;
  private legendDue = 0;

  constructor(
    private readonly canvas: OffscreenCanvas,
    private readonly device: GPUDevice,
    private readonly maxPixels: number,
    private readonly failed: (error: unknown) => void,
  ) {
    this.context = canvas.getContext("webgpu") as unknown as GPUCanvasContext;
    this.context.configure({ device, format: "rgba8unorm", alphaMode: "opaque" });
  }

  setView(view?: View): void {
    this.nextView?.free();
    this.nextView = view;
    [this.legendDue, this.stale.legend, this.hasAtoms] = [0, false, false];
    this.request(true);
  }

  setLook(look: Look): void {
    if (look.colouring !== this.look?.colouring) [this.legendDue, this.stale.legend] = [0, this.hasAtoms];
    this.look = look;
    this.request(true);
  }

  resize(width: number, height: number): void {
    const largest = this.device.limits.maxTextureDimension2D / Math.max(width, height);
    const scale = Math.min(SCALE, Math.sqrt(this.maxPixels / (width * height)), largest);
    this.size = { width: Math.floor(width * scale), height: Math.floor(height * scale) };
    this.request(true);
  }

  /** Told that the atoms have changed. */
  invalidate(): void {
    this.stale.legend = this.hasAtoms = true;
    this.request(false);
  }

  private request(urgently: boolean): void {
    this.stale.picture = true;
    this.stale.urgently ||= urgently;
    if (!this.busy) this.catchUp().catch(this.failed);
  }

  private async catchUp(): Promise<void> {
    this.busy = true;
    while (this.stale.picture || this.stale.legend) {
      await nextFrame();
      if (this.nextView) {
        this.view?.free();
        [this.view, this.nextView] = [this.nextView, undefined];
      }
      const { view, look, stale } = this;
      if (!view || !look || !this.size.width || !this.size.height) break;
      if (stale.legend && performance.now() >= this.legendDue) await this.updateLegend(view, look);
      if (stale.picture && (stale.urgently || performance.now() >= this.restUntil)) await this.draw(view);
    }
    this.busy = false;
  }

  private async updateLegend(view: View, look: Look): Promise<void> {
    [this.stale.legend, this.legendDue] = [false, performance.now() + LEGEND_MS];
    const keys = await view.legend(look);
    // The legend fits the colours of energies anew.
    this.stale.picture ||= look.colouring === "energy";
    post({ type: "legend", colouring: look.colouring, keys });
  }

  private async draw(view: View): Promise<void> {
    const { canvas, size, device } = this;
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    this.stale.picture = this.stale.urgently = false;
    const whenDone = () => device.queue.onSubmittedWorkDone().then(() => performance.now());
    // The frame's own time starts once the steps ahead of it in the queue are done.
    const before = whenDone();
    view.draw(this.context.getCurrentTexture(), this.look!);
    const [started, ended] = await Promise.all([before, whenDone()]);
    this.restUntil = ended + Math.min(RUN_SHARE * (ended - started), LONGEST_REST_MS);
  }
}
