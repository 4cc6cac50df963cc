// Gathers the licences of the crates and npm packages that go into the site.
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";

const TARGET = "wasm32-unknown-unknown";

function cargo(...args) {
  return execFileSync("cargo", [...args, "--locked"], { encoding: "utf8", maxBuffer: 1 << 28 });
}

function crates() {
  const tree = ["tree", "--package=moissan-web", `--target=${TARGET}`, "--edges=normal,no-proc-macro"];
  const lines = cargo(...tree, "--prefix=none").split("\n");
  const linked = new Set(lines.map((line) => line.split(" ", 2).join(" ")));
  return JSON.parse(cargo("metadata", "--format-version=1", `--filter-platform=${TARGET}`))
    .packages.filter(({ name, version }) => name !== "moissan-web" && linked.has(`${name} v${version}`))
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

function packages(inputs) {
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  return [...folders].map((folder) => ({ ...JSON.parse(readFileSync(join(folder, "package.json"))), folder }));
}

/** The text of licences.txt, given the paths of the bundled files. Each distinct licence appears once. */
export function licences(inputs) {
  const users = new Map();
  for (const { name, version, license, folder } of [...crates(), ...packages(inputs)]) {
    const texts = readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
      .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
    for (const text of texts.length ? texts : ["These name their licence, and come without its text."]) {
      users.set(text, [...(users.get(text) ?? []), `${name} ${version} (${license})`]);
    }
  }
  const sections = [...users].map(([text, names]) => `${"=".repeat(80)}\n${names.join("\n")}\n\n${text}\n`);
  const heading = "Moissan is under MIT or Apache-2.0, as is Rust's standard library. This page holds:\n";
  return [heading, ...sections].join("\n");
}
