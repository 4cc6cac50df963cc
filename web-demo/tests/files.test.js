import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { CRYSTAL } from "./scripts.js";
import { until, visit } from "./visitor.js";

const asWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

const POTENTIAL = readFileSync(new URL("../../examples/Si.sw", import.meta.url), "utf8").replaceAll("Si ", "Xx ");

const DIMER = `units metal, says this title

2 atoms
1 atom types
0 20 xlo xhi
0 20 ylo yhi
0 20 zlo zhi

Masses

1 28.0855

Atoms # atomic

1 1 5 5 5
2 1 7.3517 5 5
`;

const dimerScript = (data) => `units metal
read_data ${data}
pair_style sw
pair_coeff * * mine.sw Xx
run 0
print "bond $(pe:%.4f)"
write_dump all custom out.dump.gz id x modify sort id
`;

visit("a person's script, data and potential run, and what they write downloads", async (visitor) => {
  await visitor.state("Running");
  const script = dimerScript("dimer.lmp");
  await visitor.upload({ "dimer.lmp": asWindows(DIMER), "my.lmp": asWindows(script), "mine.sw": asWindows(POTENTIAL) });
  await visitor.state("Finished");
  assert.equal(await visitor.script(), script);
  // At its own length a bond has the energy -epsilon.
  assert.match(await visitor.log(), /^bond -2\.1683$/m);

  await visitor.tab("Files");
  const { name, bytes } = await visitor.download("Download out.dump.gz");
  assert.equal(name, "out.dump.gz");
  assert.match(gunzipSync(bytes).toString(), /ITEM: ATOMS id x\n1 5\n2 7\.3517\n$/);

  await visitor.upload({ "broken.gz": gzipSync(DIMER.replace("7.3517", "seven")) });
  await visitor.run(dimerScript("broken.gz"));
  await visitor.state("Stopped by an error");
  assert.deepEqual(await visitor.marked(), ["read_data broken.gz"]);
  assert.match(await visitor.text("#problem"), /seven[^]*broken\.gz:16/);
});

visit("a checkpoint survives a download and an upload", async (visitor, page) => {
  await visitor.state("Running");
  await visitor.run(`${CRYSTAL}fix move all nve\nrun 30\nwrite_restart saved\nprint "at $(step) $(ke)"`);
  await visitor.state("Finished");
  const [before] = (await visitor.log()).match(/^at 30 .*/m);
  await visitor.tab("Files");
  const { bytes } = await visitor.download("Download saved");
  await visitor.press("Remove written files");
  await until(() => page.locator("#files .name").allTextContents(), (names) => !names.includes("saved"));

  const script = `read_restart again\npair_style sw\npair_coeff * * Si.sw Si\nrun 0\nprint "at $(step) $(ke)"`;
  await visitor.upload({ again: bytes, "in.resume": script });
  await until(() => visitor.text("#title"), (title) => title === "in.resume");
  await visitor.state("Finished");
  assert.equal((await visitor.log()).match(/^at .*/m)[0], before);
});

visit("a script dropped on the editor opens, and hostile names and text stay text", async (visitor, page) => {
  const name = `<img src=x onerror=alert(1)>.in`;
  const text = `print "<script>alert(2)</script>" file "<img src=y onerror=alert(3)>"\n`;
  await visitor.state("Running");
  const dataTransfer = await page.evaluateHandle(([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
  }, [name, text]);
  await page.dispatchEvent(".cm-content", "drop", { dataTransfer });
  await visitor.state("Finished");
  assert.equal(await visitor.text("#title"), name);
  assert.equal(await visitor.script(), text);
  assert.deepEqual(await page.locator("#scripts option").allTextContents(), [
    "silicon.in", "nanowire.in", "ice.in", `${name} (yours)`,
  ]);
  await visitor.tab("Log");
  await until(() => visitor.text("#log"), (log) => log.includes("<script>alert(2)</script>"));
  const names = await until(() => page.locator("#files .name").allTextContents(), (names) => names.length === 4);
  assert.deepEqual(names.sort(), [name, "<img src=y onerror=alert(3)>", "Si.sw", "mW.sw"]);
  assert.equal(await page.locator("main img, main script").count(), 0);
});

visit("a script that writes too much is stopped, and room can be made", async (visitor) => {
  await visitor.state("Running");
  await visitor.run(`label again\nprint ${"x".repeat(100_000)} append huge screen no\njump SELF again`);
  await visitor.state("Stopped by an error");
  assert.match(await visitor.text("#problem"), /cannot write huge/);
  await visitor.upload({ late: Buffer.alloc(1e6) });
  await until(() => visitor.text("#notice-text"), (text) => text.startsWith("late was not added"));
  await visitor.press("Remove huge");
  await visitor.run(`print ${"x".repeat(200_000)} file small screen no`);
  await visitor.state("Finished");
});
