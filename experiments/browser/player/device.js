// The kind of device, in a few coarse words. The user agent itself could help to identify someone, and is never sent.

const FAMILIES = { edge: /Edg(e|A|iOS)?\//, firefox: /Firefox|FxiOS/, chrome: /Chrom(e|ium)|CriOS/, safari: /Safari/ };
const SYSTEMS = {
  android: /Android/,
  ios: /iPhone|iPad|iPod/,
  chromeos: /CrOS/,
  windows: /Windows/,
  macos: /Macintosh/,
  linux: /Linux/,
};
const NARROWEST_TABLET = 600; // CSS pixels

/** Whether the main way to point is a finger. */
export function isTouched() {
  return matchMedia("(pointer: coarse)").matches;
}

export function describeDevice() {
  const named = firstMatch(SYSTEMS);
  const system = named === "macos" && navigator.maxTouchPoints > 1 ? "ios" : named; // an iPad says that it is a Mac
  const isHandheld = system === "ios" || system === "android" || isTouched();
  const isSmall = Math.min(screen.width, screen.height) < NARROWEST_TABLET;
  return {
    device: isHandheld ? (isSmall ? "phone" : "tablet") : "computer",
    family: firstMatch(FAMILIES),
    system,
    screen_size: [Math.round(screen.width), Math.round(screen.height)],
    size: [Math.round(innerWidth), Math.round(innerHeight)],
    scaling: Number(devicePixelRatio.toFixed(2)),
    full_screen: Boolean(document.fullscreenElement),
  };
}

/** @param {Record<string, RegExp>} patterns */
function firstMatch(patterns) {
  return Object.keys(patterns).find((name) => patterns[name].test(navigator.userAgent)) ?? "other";
}
