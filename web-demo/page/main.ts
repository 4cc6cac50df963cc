// Joins the page's parts to the worker, and follows the state of the run.
import { Connection } from "./connection";
import { byId, cssValue, download } from "./dom";
import { Files } from "./files";
import { prefixed } from "./format";
import { showLegend } from "./legend";
import { MAX_FILE_BYTES, MAX_LOG_BYTES } from "./limits";
import { Log } from "./log";
import { clearTrouble, notify, showTrouble } from "./messages";
import { Orbit } from "./orbit";
import { Plots } from "./plots";
import { DEFAULT_CAMERA } from "./presets";
import type { Answer, Colouring, Problem, Report, Request, Script, Trouble } from "./protocol";
import { type State, showNewRun, showReport, showState } from "./readouts";
import { Scripts } from "./scripts";
import { guessedRate } from "./sizes";
import { setUpTabs, showTab } from "./tabs";
import { Thermostat } from "./thermostat";
import { onUpload, scriptIn } from "./uploads";

const ROOM = `The page has room for ${MAX_FILE_BYTES / 2 ** 20} MiB of files.`;

let connection: Connection | undefined;
let state: State = "loading";
/** The latest run. Answers about an earlier one may still be on their way. */
let run: { id: number; script: Script } | undefined;
/** What to do once the worker is ready. */
let whenReady: () => void;
let units = "metal";

const send = (request: Request) => connection?.send(request);
const colour = byId<HTMLSelectElement>("colour");
const slice = byId<HTMLInputElement>("slice");
const background = cssValue("--stage").match(/\w\w/g)!.map((level) => parseInt(level, 16) / 255);
const log = new Log();
const plots = new Plots();
const files = new Files(send);
const orbit = new Orbit(byId("view"), DEFAULT_CAMERA, sendLook);
const thermostat = new Thermostat((target) => send({ type: "temperature", target }));
const scripts = new Scripts({ run: () => start(), check: async (script) => connection?.check(script) ?? [] });

function setState(next: State): void {
  showState((state = next));
  if (next !== "running" && next !== "paused") thermostat.update(false);
}

function sendLook(): void {
  const [colouring, cut] = [colour.value as Colouring, slice.valueAsNumber];
  send({ type: "look", look: { ...orbit.camera, colouring, cut, background } });
}

/** Starts a new worker, in place of any other. */
function connect(then: () => void): void {
  if (!isSecureContext) return fail("insecure", "");
  if (!("gpu" in navigator) || !("OffscreenCanvas" in window)) return fail("no-webgpu", "");
  if (files.written.length) notify("The engine was restarted, so the files that scripts had written are gone.");
  connection?.close();
  connection = new Connection(hear, () => {
    const paused = state === "paused";
    connect(() => start(paused));
  });
  whenReady = then;
  clearTrouble();
  setState("loading");
  files.restore();
  sendLook();
}

function fail(trouble: Trouble, detail: string): void {
  // After a loss the worker still has the files, so it is kept until a person tries again.
  if (trouble !== "lost") {
    connection?.close();
    connection = undefined;
  }
  setState("unavailable");
  showTrouble(trouble, detail);
}

/** Runs the script that the editor shows, from its start. */
function start(paused = false): void {
  if (state === "loading") whenReady = () => start(paused);
  if (state === "loading" || state === "unavailable") return;
  const { script, preset } = scripts;
  if (script.name !== run?.script.name) {
    colour.value = preset?.colouring ?? "element";
    orbit.goHome(preset?.camera ?? DEFAULT_CAMERA);
  }
  run = { id: (run?.id ?? 0) + 1, script };
  for (const { name, text } of scripts.own) files.update(name, text);
  send({ type: "run", run: run.id, script, paused });
  showNewRun(...scripts.caption);
  scripts.showFailure();
  thermostat.reset(preset?.hottest);
  log.clear();
  plots.clear();
  setState(paused ? "paused" : "running");
}

function takeReport(report: Report): void {
  log.append(report.log);
  plots.append(report.rows);
  showReport(report);
  units = report.rows.at(-1)?.units ?? units;
  thermostat.update(report.hasThermostat, report.rows.at(-1));
  if (scripts.preset && report.atomStepsPerSecond) scripts.rate = report.atomStepsPerSecond;
  if (log.size > MAX_LOG_BYTES) {
    const message = `the log is longer than ${prefixed(MAX_LOG_BYTES, "B")}: print less often`;
    connect(() => end({ message, places: [], rendered: `ERROR: ${message}` }));
  }
}

function end(problem?: Problem): void {
  setState(problem ? "failed" : "finished");
  if (!problem) return;
  log.append(`${problem.rendered}\n`);
  showTab("script");
  scripts.showFailure(problem, run?.script);
}

function hear(answer: Answer): void {
  if ("run" in answer && (answer.run !== run?.id || state === "unavailable")) return;
  switch (answer.type) {
    case "ready":
      byId("adapter").textContent = answer.adapter.name;
      if (!run) {
        scripts.rate = guessedRate(answer.adapter);
        scripts.fitSize();
      }
      setState("finished");
      return whenReady();
    case "trouble":
      return fail(answer.trouble, answer.detail);
    case "report":
      return takeReport(answer.report);
    case "ended":
      return end(answer.problem);
    case "legend":
      return showLegend(answer.colouring, answer.keys, units);
    case "files":
      return files.show(answer.files);
    case "file":
      return download(answer.name, [answer.contents]);
    case "refused":
      files.remove(answer.name);
      return notify(`${answer.name} was not added. ${ROOM} Remove some, and add it again.`);
  }
}

async function upload(chosen: File[]): Promise<void> {
  const [notes, opened]: [string[], Script[]] = [[], []];
  for (const file of chosen) {
    const { name } = file;
    try {
      if (file.size > MAX_FILE_BYTES) throw new Error(ROOM);
      const bytes = new Uint8Array(await file.arrayBuffer());
      const text = scriptIn(name, bytes);
      files.add(name, bytes);
      if (text !== undefined) opened.push({ name, text });
    } catch (error) {
      notes.push(`${name} was not added. ${(error as Error).message}`);
    }
  }
  // The one to run is opened last, and it is one that no other names.
  const isNamed = (script: Script) => opened.some((other) => other !== script && other.text.includes(script.name));
  for (const script of [...opened.filter(isNamed), ...opened.filter((script) => !isNamed(script))]) {
    if (scripts.open(script)) notes.push(`${script.name} replaced your edits. Undo in the editor brings them back.`);
  }
  if (notes.length) notify(notes.join(" "));
  showTab(opened.length ? "script" : "files");
  if (opened.length) start();
}

byId("play").onclick = () => {
  if (state !== "running" && state !== "paused") return start();
  send({ type: state === "running" ? "pause" : "resume" });
  setState(state === "running" ? "paused" : "running");
};
byId("step").onclick = () => {
  send({ type: "step" });
  setState("paused");
};
byId("reset").onclick = () => start(state === "paused");
byId("retry").onclick = () => connect(() => start());
colour.onchange = slice.oninput = sendLook;
onUpload((chosen) => void upload(chosen));
setUpTabs();
connect(() => start());
