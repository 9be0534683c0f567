// A small time chart of stacked bars or lines. Pointing at it, or its arrow keys, read out one interval.

import { fill, h, svg } from "../dom.js";

const HEIGHT = 100;

/** A round number at or above `value` whose half is round too. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 4, 6, 8, 10].find((step) => step * power >= value) * power;
}

function bars(points, series, y) {
  return points.map((point, x) => {
    let below = 0;
    return series.map(({ key, tone }) => {
      const [bottom, top] = [y(below), y((below += point[key]))];
      return top < bottom && svg(`rect.${tone}`, { x: x + 0.14, width: 0.72, y: top, height: bottom - top });
    });
  });
}

function lines(points, series, y) {
  return series.map(({ key, tone }) => {
    const known = (x) => points[x]?.[key] != null;
    const trace = (step) => ({
      d: points.map((point, x) => (known(x) ? step(x, `${x + 0.5} ${y(point[key])}`) : "")).join(""),
    });
    // An interval with no reads stays a gap, so a point between two gaps needs a dot.
    const line = trace((x, place) => (known(x - 1) ? "L" : "M") + place);
    const dots = trace((x, place) => (known(x - 1) || known(x + 1) ? "" : `M${place}h0`));
    return [svg(`path.${tone}`, line), svg(`path.dots.${tone}`, dots)];
  });
}

/** `series` is a list of `{key, label, tone}`. Call `update` on the result with the activity. */
export function chart({ title, series, format, headline, asLines, quiet }) {
  const [figure, legend, scale, times] = [h("p.figure"), h(".legend"), h(".scale"), h(".times")];
  const drawing = svg("svg", { preserveAspectRatio: "none" });
  const cursor = svg("rect.cursor", { width: 1, height: HEIGHT });
  const note = h("p.quiet-note", quiet);
  let [activity, place] = [null, null];

  const clock = (time) =>
    new Date(time).toLocaleTimeString(undefined, { timeStyle: activity.step_seconds < 60 ? "medium" : "short" });

  function point(at) {
    place = at === null ? null : Math.max(0, Math.min(activity.points.length - 1, at));
    const shown = place === null ? activity.total : activity.points[place];
    cursor.setAttribute("x", place ?? -9);
    const entry = ({ key, label, tone }) =>
      h("span", h(`i.${tone}`), `${label} `, h("b", shown[key] === null ? "–" : format(shown[key])));
    fill(legend, series.map(entry));
    fill(times, h("span", clock(activity.points[0].at)), place !== null && h("b", clock(shown.at)), h("span", "now"));
  }

  const plot = h(".plot", scale, drawing, note);
  const onpointermove = (event) => {
    const box = drawing.getBoundingClientRect();
    point(Math.floor(((event.clientX - box.left) / box.width) * activity.points.length));
  };
  const onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) point((place ?? activity.points.length) + move);
  };
  // A finger leaves as soon as it is lifted, so its readout stays until the chart loses the focus.
  const rest = (event) => event.pointerType === "touch" || point(null);
  const reader = { tabindex: 0, role: "group", "aria-label": `${title} over time; the arrow keys step through it` };
  const events = { onpointermove, onpointerdown: onpointermove, onkeydown, onpointerleave: rest, onblur: rest };
  const element = h(
    "section.card.chart",
    h("h2", title),
    figure,
    h(".reader", { ...reader, ...events }, plot, times, legend),
  );

  element.update = (latest) => {
    activity = latest;
    const { points, total } = activity;
    const size = (each) => series.map(({ key }) => each[key] ?? 0).reduce((a, b) => (asLines ? Math.max(a, b) : a + b));
    const largest = Math.max(...points.map(size));
    const top = ceiling(Math.max(largest, 2));
    const [value, unit] = headline(total, activity.waiting);
    drawing.setAttribute("viewBox", `0 0 ${points.length} ${HEIGHT}`);
    fill(
      drawing,
      cursor,
      (asLines ? lines : bars)(points, series, (each) => HEIGHT * (1 - each / top)),
    );
    fill(
      scale,
      [top, top / 2, 0].map((mark) => h("span", largest > 0 && mark > 0 && format(mark))),
    );
    fill(figure, h("b", value), ` ${unit}`);
    note.hidden = largest > 0;
    point(place);
  };
  return element;
}
