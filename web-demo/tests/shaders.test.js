import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { visit } from "./visitor.js";

/** Runs in the browser, on a device with WebGPU's default limits. Returns all that it complains of. */
async function compile(variants) {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const [modules, complaints] = [new Map(), []];
  for (const { label, source, entry, constants } of variants) {
    device.pushErrorScope("validation");
    if (!modules.has(source)) {
      modules.set(source, device.createShaderModule({ code: source }));
      const { messages } = await modules.get(source).getCompilationInfo();
      complaints.push(...messages.map(({ type, lineNum, message }) => `${label}:${lineNum}: ${type}: ${message}`));
    }
    const compute = { module: modules.get(source), entryPoint: entry, constants };
    await device
      .createComputePipelineAsync({ layout: "auto", compute })
      .catch((error) => complaints.push(`${label}: ${error.message}`));
    const error = await device.popErrorScope();
    if (error) complaints.push(`${label}: ${error.message}`);
  }
  return complaints;
}

visit(
  "every entry point of every shader compiles without a warning",
  async (_, page) => {
    // What only a browser checks does not depend on the constants. The native tests compile all at the same limits.
    const all = JSON.parse(readFileSync(process.env.SHADER_VARIANTS, "utf8"));
    const variants = [...new Map(all.map((variant) => [variant.entry + variant.source, variant])).values()];
    assert(variants.length > 0);
    assert.deepEqual(await page.evaluate(compile, variants), []);
    console.log(`${variants.length} variants`);

    const source = "override n = 1u; @compute @workgroup_size(n) fn main() {}";
    const tooWide = { label: "too wide", source, entry: "main", constants: { n: 257 } };
    assert.equal((await page.evaluate(compile, [tooWide])).length, 1);
  },
  // Any page of the site has WebGPU, and this one starts no simulation.
  { path: "icon.svg" },
);
