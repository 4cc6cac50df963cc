// The scripts that come with the page, and their sizes.
import silicon from "../presets/silicon.in";
import nanowire from "../presets/nanowire.in";
import ice from "../presets/ice.in";
import type { Camera } from "./orbit";
import type { Colouring } from "./protocol";

export interface Preset {
  name: string;
  text: string;
  label: string;
  title: string;
  blurb: string;
  /** The values of the script's variable `n` that are offered, smallest first. */
  sizes: number[];
  /** Roughly the atoms at a size. */
  atoms: (n: number) => number;
  /** The top of the temperature control. */
  hottest: number;
  colouring: Colouring;
  camera: Camera;
}

export const DEFAULT_CAMERA: Camera = { yaw: 0.5, pitch: 0.35, zoom: 1 };

export const PRESETS: [Preset, ...Preset[]] = [
  {
    name: "silicon.in",
    text: silicon,
    label: "Melt silicon",
    title: "Silicon melts and regrows",
    blurb: "A pulse melts the middle, and the crystal grows back from the ends. Above 1,680\u00a0K the liquid wins.",
    sizes: [3, 4, 6, 8, 12, 16, 24],
    atoms: (n) => 16 * n ** 3,
    hottest: 4000,
    colouring: "coordination",
    camera: { yaw: 0.3, pitch: 0.25, zoom: 1 },
  },
  {
    name: "nanowire.in",
    text: nanowire,
    label: "Break a wire",
    title: "A nanowire is pulled until it breaks",
    blurb: "It stretches, slips at the notch, and necks down. Watch the pressure as it gives way.",
    sizes: [6, 8, 12, 16, 20, 28, 40],
    atoms: (n) => 2.9 * n ** 3,
    hottest: 2000,
    colouring: "energy",
    camera: { yaw: 0.15, pitch: 0.15, zoom: 1 },
  },
  {
    name: "ice.in",
    text: ice,
    label: "Freeze water",
    title: "Ice grows in water",
    blurb: "Each sphere is a molecule. The slab grows at 260\u00a0K; warm it past 275\u00a0K and it melts.",
    sizes: [3, 4, 5, 7, 10, 14, 20],
    atoms: (n) => 24 * n ** 3,
    hottest: 400,
    colouring: "coordination",
    camera: { yaw: 0.08, pitch: 0.08, zoom: 1 },
  },
];
