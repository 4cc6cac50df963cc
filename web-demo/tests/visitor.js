// A browser on the built site, and what a person does there.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";
import { DIST, serve } from "../tools/serve.js";

const PATIENCE_MS = 1000 * Number(process.env.PATIENCE ?? 120);

const FLAGS = [
  // WebGPU on SwiftShader, which needs all four to draw as well as compute.
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

let browser, site;

before(async () => {
  assert(process.env.CHROMIUM, "CHROMIUM must name the browser: run web-demo/test");
  // In a folder, where an address that is not relative would fail.
  site = await serve(0, "/some/folder/");
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
});

after(async () => {
  await browser?.close();
  site?.server.close();
});

/** Waits until `read` gives something that `holds`, and returns it. */
export async function until(read, holds = Boolean) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    const value = await read();
    if (holds(value)) return value;
    assert(Date.now() < deadline, `gave up on ${holds} of ${read}, which is ${String(value).slice(-500)}`);
  }
}

class Visitor {
  constructor(page) {
    this.page = page;
  }

  text = (selector) => this.page.locator(selector).textContent();
  number = async (selector) => parseFloat((await this.text(selector)).replaceAll(",", "").replace("−", "-"));
  press = (name) => this.page.getByRole("button", { name, exact: true }).click();
  tab = (name) => this.page.getByRole("tab", { name }).click();
  step = () => this.number("#step-count");
  stepsPast = (least) => until(this.step, (step) => step > least);

  /** Waits for a state, and fails at once if the page comes to one that it will not leave. */
  async state(wanted) {
    const ends = [wanted, "Stopped by an error", "Not available"];
    const state = await until(() => this.text("#state"), (state) => ends.includes(state));
    assert.equal(state, wanted, `${state}: ${await this.text("#problem")} ${await this.text("#trouble-detail")}`);
  }

  /** Pauses, and returns the step once those that were under way are done. */
  async pause() {
    await this.press("Pause");
    await this.state("Paused");
    return this.settled(this.step);
  }

  /** What `read` gives once the device has no work left and the page has been told. */
  async settled(read) {
    for (let [last, same] = [undefined, 0]; ; await sleep(200)) {
      await this.page.workers().at(-1).evaluate(() => self.testDevice.queue.onSubmittedWorkDone());
      const value = await read();
      [last, same] = [value, String(value) === String(last) ? same + 1 : 0];
      if (same === 3) return value;
    }
  }

  async write(script) {
    await this.tab("Script");
    await this.page.locator(".cm-content").focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(script);
  }

  async run(script) {
    await this.write(script);
    await this.press("Run script");
  }

  /** Chooses files, given as an object of names and contents. */
  async upload(files) {
    await this.tab("Files");
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.press("Choose files")]);
    const payload = ([name, contents]) => ({ name, mimeType: "", buffer: Buffer.from(contents) });
    await chooser.setFiles(Object.entries(files).map(payload));
  }

  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press(button)]);
    return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
  }

  async script() {
    await this.tab("Script");
    return (await this.download("Save")).bytes.toString();
  }

  async log() {
    await this.tab("Log");
    return (await this.download("Download log")).bytes.toString();
  }

  /** The text of the editor's lines that are marked as errors. */
  marked = () => this.page.locator(".cm-line:has(.cm-lintRange-error)").allTextContents();

  /** A screenshot of the view without the words over it: its pixels, and the share that is not background. */
  async picture() {
    const style = "#stage > :not(#view), #view::after, #notice { display: none } #view { outline: none }";
    await this.page.locator("#view").scrollIntoViewIfNeeded();
    const clip = await this.page.locator("#view").boundingBox();
    const { data } = PNG.sync.read(await this.page.screenshot({ clip, style }));
    const colours = new Set();
    let covered = 0;
    for (let at = 0; at < data.length; at += 4) {
      if (![0, 1, 2].some((channel) => Math.abs(data[at + channel] - data[channel]) > 24)) continue;
      covered += 1;
      colours.add(data.readUInt32BE(at));
    }
    return { data, covered: covered / (data.length / 4), colours: colours.size };
  }

  /** Does something, and waits for a picture that differs from the one before in the way that `holds`. */
  async redrawn(act, holds = (now, before) => !now.data.equals(before.data)) {
    const before = await this.picture();
    await act();
    return until(() => this.picture(), (now) => holds(now, before));
  }
}

/** Runs in the worker before its own code, to give tests the device and a count of the frames. */
function spy() {
  const [{ requestDevice }, { getCurrentTexture }] = [GPUAdapter.prototype, GPUCanvasContext.prototype];
  self.testFrames = 0;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    return (self.testDevice = await requestDevice.call(this, descriptor));
  };
  GPUCanvasContext.prototype.getCurrentTexture = function () {
    self.testFrames += 1;
    return getCurrentTexture.call(this);
  };
}

/**
 * A test in a new tab, which also fails on any error or warning in the console and any request to another site.
 * `inPage` and `inWorker` run before the page's and the worker's code; other options are Playwright's.
 */
export function visit(name, body, { inPage, inWorker, path = "", ...options } = {}) {
  test(name, async () => {
    const context = await browser.newContext({ viewport: { width: 1200, height: 760 }, ...options });
    const complaints = [];
    try {
      context.setDefaultTimeout(PATIENCE_MS);
      context.on("request", (request) => {
        if (!request.url().startsWith(site.url)) complaints.push(`a request for ${request.url()}`);
      });
      await context.route("**/worker.js", async (route) => {
        const body = `(${spy})(); (${inWorker ?? (() => {})})(); ${await readFile(`${DIST}/worker.js`)}`;
        await route.fulfill({ body, contentType: "text/javascript" });
      });
      if (inPage) await context.addInitScript(inPage);
      const page = await context.newPage();
      page.on("pageerror", (error) => complaints.push(String(error)));
      page.on("dialog", (dialog) => complaints.push(`a dialog: ${dialog.message()}`));
      page.on("console", (message) => {
        if (["error", "warning"].includes(message.type())) complaints.push(message.text());
      });
      await page.goto(site.url + path);
      await body(new Visitor(page), page);
    } finally {
      await context.close();
      if (complaints.length) console.error(complaints.slice(0, 5).join("\n"));
    }
    assert.deepEqual(complaints, []);
  });
}
