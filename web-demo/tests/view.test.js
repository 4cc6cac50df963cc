import assert from "node:assert/strict";
import { CRYSTAL } from "./scripts.js";
import { until, visit } from "./visitor.js";

const larger = (now, before) => now.covered > 1.2 * before.covered;
const smaller = (now, before) => now.covered < 0.8 * before.covered;

/** Shows atoms that stand still, so that only the control under test changes the picture. */
async function standStill(visitor) {
  await visitor.state("Running");
  await visitor.run(`${CRYSTAL}fix move all nve\nrun 20`);
  await visitor.state("Finished");
  await until(() => visitor.picture(), ({ covered }) => covered > 0.08);
  await visitor.settled(async () => (await visitor.picture()).covered);
  return visitor.picture();
}

visit("the mouse and the keyboard turn, zoom, colour and slice", async (visitor, page) => {
  const home = await standStill(visitor);
  const atHome = (now) => now.data.equals(home.data);
  await visitor.redrawn(async () => {
    await page.mouse.move(300, 250);
    await page.mouse.down();
    await page.mouse.move(380, 280);
    await page.mouse.up();
  });
  await visitor.redrawn(() => page.mouse.wheel(0, 300), smaller);
  await visitor.redrawn(() => page.keyboard.press("0"), atHome);
  await visitor.redrawn(() => page.keyboard.press("ArrowLeft"));
  await visitor.redrawn(() => page.keyboard.press("-"), smaller);
  await visitor.redrawn(() => page.keyboard.press("+"), larger);
  await visitor.redrawn(() => page.getByLabel("Slice").press("End"), (now, before) => now.covered < before.covered);

  for (const [label, legend] of [["Element", /Si/], ["Energy", /eV/], ["Coordination", /4/]]) {
    await visitor.redrawn(() => page.getByLabel("Colour").selectOption({ label }));
    await until(() => visitor.text("#legend"), (text) => legend.test(text));
  }
});

visit("the first colours of energies fit the atoms", async (visitor, page) => {
  await visitor.press("Break a wire");
  await visitor.state("Running");
  await page.getByLabel("Size").selectOption("12");
  const legend = await until(() => visitor.text("#legend"));
  // From an atom with four bonds to one with one or two.
  assert.match(legend, /^Energy, eV−4\.\d+−[12]\.\d+$/);
});

visit("the keyboard reaches every control, and is not trapped in the editor", async (visitor, page) => {
  await visitor.stepsPast(0);
  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
  const order = [];
  while (order.at(-1) !== "Licences" && order.length < 30) {
    await page.keyboard.press("Tab");
    order.push(await focused());
    if (order.at(-1) === "play") await page.keyboard.press("Space");
  }
  assert.deepEqual(order.slice(0, -2), [
    "Melt silicon", "Break a wire", "Freeze water", "view", "play", "step", "reset", "temperature", "size",
    "colour", "slice", "script-tab", "scripts", "save-script", "run-script",
  ]);
  assert.match(order.at(-2), /^# Silicon melts/);
  await visitor.state("Paused");
  await page.locator("#script-tab").press("ArrowRight");
  await page.keyboard.press("Tab");
  assert.equal(await focused(), "save-log");
});

visit(
  "on a phone everything fits, and fingers turn and zoom",
  async (visitor, page) => {
    await standStill(visitor);
    const session = await page.context().newCDPSession(page);
    const swipe = async (...stages) => {
      for (const [index, xs] of [...stages, []].entries()) {
        const type = index === 0 ? "touchStart" : xs.length ? "touchMove" : "touchEnd";
        await session.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x, id) => ({ x, y: 300, id })) });
      }
    };
    await visitor.redrawn(() => swipe([100], [140], [180]));
    await visitor.redrawn(() => swipe([60, 300], [90, 270], [120, 240]), smaller);

    for (const tab of ["Script", "Log", "Files"]) {
      await visitor.tab(tab);
      const outside = await page.locator(":is(button, select, input, canvas):visible").evaluateAll((controls) => {
        const isOutside = ({ left, right }) => left < 0 || right > 360;
        return controls.filter((control) => isOutside(control.getBoundingClientRect())).map(({ id }) => id);
      });
      assert.deepEqual(outside, []);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    }
  },
  { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true },
);
