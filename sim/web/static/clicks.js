// The second half of a double click would land on whatever the first half brought up.
export const DOUBLE_CLICK_MS = 400;
const NEAR_PX = 12;

export function dropDoubleClicks(onDropped) {
  let last = { at: -Infinity };
  const check = (event) => {
    if (event.detail === 0) return; // from the keyboard
    const isNear = Math.hypot(event.clientX - last.x, event.clientY - last.y) < NEAR_PX;
    const isSecond = event.detail > 1 || (isNear && event.timeStamp - last.at < DOUBLE_CLICK_MS); // taps are not counted
    if (isSecond && last.onButton) {
      event.preventDefault();
      onDropped(event.target);
      return event.stopPropagation();
    }
    last = { at: event.timeStamp, x: event.clientX, y: event.clientY, onButton: Boolean(event.target.closest("button")) };
  };
  addEventListener("click", check, { capture: true });
}
