import assert from "node:assert/strict";
import { CRYSTAL, thermoRows } from "./scripts.js";
import { until, visit } from "./visitor.js";

visit("each preset runs, with atoms in the picture and figures in the plots", async (visitor, page) => {
  const presets = [
    [undefined, 432, [-4.4, -3.6]],
    ["Break a wire", 628, [-4.0, -3.4]],
    ["Freeze water", 648, [-12.5, -9.5]],
  ];
  for (const [button, atoms, [least, most]] of presets) {
    if (button) await visitor.press(button);
    await visitor.state("Running");
    await visitor.stepsPast(100);
    assert.equal(await visitor.number("#atoms"), atoms);
    const energy = await visitor.number("#energy-readout");
    assert(least < energy && energy < most, `${energy}`);
    assert((await visitor.number("#temperature-readout")) > 100);
    assert(Number.isFinite(await visitor.number("#pressure-readout")));
    // The outline alone covers under 2%, and flat discs would have few colours.
    await until(() => visitor.picture(), ({ covered, colours }) => covered > 0.08 && covered < 0.8 && colours > 200);
  }
  await until(() => visitor.text("#rate"), (rate) => /^[1-9][\d.]* [kMG]? ?atom-steps\/s$/.test(rate));
  assert.match(await visitor.text("#adapter"), /swiftshader/i);
  assert.equal(await page.locator("#plots canvas").count(), 3);
  await visitor.tab("Log");
  await until(() => visitor.text("#log"), (log) => log.includes("Round 1: melting"));
});

visit("pause, step, run, reset and size", async (visitor, page) => {
  await visitor.stepsPast(100);
  const paused = await visitor.pause();
  await visitor.press("Step");
  await visitor.stepsPast(paused);
  assert.equal(await visitor.settled(visitor.step), paused + 1);
  await visitor.press("Run");
  await visitor.stepsPast(paused + 100);
  await visitor.pause();
  const first = thermoRows(await visitor.log());

  await visitor.press("Reset");
  await visitor.state("Paused");
  await until(visitor.step, (step) => step === 0);
  assert.equal(await visitor.settled(visitor.step), 0);
  await visitor.press("Run");
  await visitor.stepsPast(first.at(-1)[0]);
  // The same numbers, though only the first run was paused and stepped.
  assert.deepEqual(thermoRows(await visitor.log()).slice(0, first.length), first);

  await page.getByLabel("Size").selectOption({ label: "≈ 1,000 atoms" });
  await until(() => visitor.number("#atoms"), (atoms) => atoms === 1024);
  assert.match(await visitor.script(), /^variable +n index 4 /m);
});

visit("the temperature control overrides a thermostat, and gives it back", async (visitor, page) => {
  const slider = page.getByRole("slider", { name: "Temperature" });
  const temperature = () => visitor.number("#temperature-readout");
  await visitor.state("Running");
  await visitor.run(`${CRYSTAL}fix move all nve\nthermo 10\nrun 1000000`);
  await visitor.stepsPast(10);
  assert(await slider.isDisabled());

  await visitor.run(`${CRYSTAL}fix move all nve\nfix bath all temp/rescale 1 300 300 0 1\nthermo 10\nrun 1000000`);
  await until(temperature, (kelvin) => kelvin === 300);
  await slider.fill("1200");
  await until(temperature, (kelvin) => kelvin === 1200);
  assert.equal(await visitor.text("#target"), "held at 1,200 K");
  await visitor.press("Auto");
  await until(temperature, (kelvin) => kelvin === 300);
});

visit("frames do not pace the steps", async (visitor, page) => {
  const frames = () => page.workers()[0].evaluate(() => self.testFrames);
  await visitor.stepsPast(0);
  await until(frames, (count) => count >= 5);
  const step = await visitor.stepsPast(300);
  assert(step > 3 * (await frames()), `${step} steps in ${await frames()} frames`);
});

visit(
  "a run goes on when no frames are asked for, as in a hidden tab",
  async (visitor, page) => {
    await visitor.stepsPast(200);
    assert.equal(await page.workers()[0].evaluate(() => self.testFrames), 0);
  },
  { inWorker: () => (self.requestAnimationFrame = () => 1) },
);

visit(
  "a real GPU starts with more atoms than a software one",
  async (visitor) => {
    assert((await until(() => visitor.number("#atoms"))) > 2000);
  },
  { inWorker: () => Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false }) },
);
