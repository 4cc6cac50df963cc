// The words and figures around the view.
import { byId, setText } from "./dom";
import { count, fixed, prefixed } from "./format";
import type { Report } from "./protocol";
import { unitsNamed } from "./units";

const STATES = {
  loading: "Loading",
  running: "Running",
  paused: "Paused",
  finished: "Finished",
  failed: "Stopped by an error",
  unavailable: "Not available",
};

export type State = keyof typeof STATES;

export function showState(state: State): void {
  byId("state").dataset.state = state;
  setText(byId("state"), STATES[state]);
  const isOver = state === "finished" || state === "failed";
  setText(byId("waiting"), isOver ? "Atoms show once a script runs or minimises." : "Setting up…");
  setText(byId("play"), state === "running" ? "Pause" : "Run");
  for (const id of ["play", "reset", "run-script"]) {
    byId<HTMLButtonElement>(id).disabled = state === "loading" || state === "unavailable";
  }
  byId<HTMLButtonElement>("step").disabled = state !== "running" && state !== "paused";
}

export function showNewRun(title: string, blurb: string): void {
  setText(byId("title"), title);
  setText(byId("blurb"), blurb);
  for (const id of ["atoms", "step-count", "time"]) setText(byId(id), "–");
  setText(byId("rate"), "");
  byId("legend").replaceChildren();
  byId("waiting").hidden = false;
}

export function showReport({ rows, step, atomStepsPerSecond }: Report): void {
  const row = rows.at(-1);
  if (row) {
    byId("waiting").hidden = true;
    const [unit, factor] = unitsNamed(row.units).time;
    setText(byId("atoms"), count(row.atoms));
    setText(byId("time"), `${fixed(row.time * factor, 1)} ${unit}`);
  }
  if (step !== undefined) setText(byId("step-count"), count(step));
  if (atomStepsPerSecond) setText(byId("rate"), `${prefixed(atomStepsPerSecond)} atom-steps/s`);
}
