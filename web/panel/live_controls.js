// Keys go by position, so that WASD is where the hand expects it on any layout.
const CONTROLS_BY_KEY_CODE = {
  ...{ ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" },
  ...{ KeyA: "left", KeyD: "right", KeyW: "up", KeyS: "down", Space: "jump" },
};
// By their index in the browser's standard layout: the lower face button, Start and the d-pad.
const CONTROLS_BY_BUTTON = { 0: "jump", 9: "stop", 12: "up", 13: "down", 14: "left", 15: "right" };
const STICK_DEAD_ZONE = 0.5;
const GAMEPAD_POLL_MS = 16;

/** What the player holds down, on the keyboard or a gamepad. */
export class LiveControls {
  #held = new Map(); // each control by the key or button that holds it, the latest last
  #gamepadControls = new Set();
  #pollTimer = null;
  #onChange;

  /** `onChange` gets the control that has just been pressed, or "" after a release. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** The control that steers now. A direction comes before jump, so that it can steer the jump. */
  get held() {
    const controls = [...this.#held.values()].filter((control) => control !== "stop");
    return controls.findLast((control) => control !== "jump") ?? controls[0] ?? "";
  }

  start() {
    this.#pollTimer = setInterval(() => this.#pollGamepads(), GAMEPAD_POLL_MS);
  }

  stop() {
    clearInterval(this.#pollTimer);
    this.#held.clear();
    this.#gamepadControls.clear();
  }

  /** Takes a keydown or a keyup, and tells whether it was one of the game's keys. */
  takeKey({ code, type, repeat }) {
    const control = CONTROLS_BY_KEY_CODE[code];
    if (control && !repeat) this.#set(code, control, type === "keydown");
    return Boolean(control);
  }

  /** Lets go of the keyboard's keys, whose release goes unseen once the focus has left. */
  releaseKeys() {
    for (const code of Object.keys(CONTROLS_BY_KEY_CODE)) this.#set(code, "", false);
  }

  #set(source, control, isDown) {
    if (isDown === this.#held.has(source)) return;
    if (isDown) this.#held.set(source, control);
    else this.#held.delete(source);
    this.#onChange(isDown ? control : "");
  }

  #pollGamepads() {
    // Some browsers offer gamepads only to localhost and to https.
    const gamepads = (navigator.getGamepads?.() ?? []).filter(Boolean);
    const controls = new Set(gamepads.flatMap(controlsOf));
    for (const control of new Set([...this.#gamepadControls, ...controls]))
      this.#set(`gamepad ${control}`, control, controls.has(control));
    this.#gamepadControls = controls;
  }
}

/** Pedals and joysticks have layouts of their own, in which an axis may rest at its end. */
function controlsOf({ mapping, buttons, axes: [x, y] }) {
  if (mapping !== "standard") return [];
  const pressed = Object.keys(CONTROLS_BY_BUTTON).filter((index) => buttons[index]?.pressed);
  const [tilt, directions] =
    Math.abs(x) >= Math.abs(y) ? [x, ["left", "right"]] : [y, ["up", "down"]];
  const stick = Math.abs(tilt) > STICK_DEAD_ZONE ? [directions[Number(tilt > 0)]] : [];
  return [...stick, ...pressed.map((index) => CONTROLS_BY_BUTTON[index])];
}
