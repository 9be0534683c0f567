import { svg } from "../dom.js";

const PATHS = {
  overview: "M4 20V11M10 20V4M16 20v-6M21 20H3",
  people: "M12 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7M5 20c0-3.5 3-6 7-6s7 2.5 7 6",
  review: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18M8 12.5l3 3 5-6.5",
  playground: "M4 5h16v11H11l-4 4v-4H4zM8 9h8M8 12h5",
  learning: "M3 17l6-6 4 4 8-8M15 7h6v6",
  spaces: "M9 11a3 3 0 1 0 0-6 3 3 0 0 0 0 6M3 19c0-3 2.5-5 6-5s6 2 6 5M16 5.2a3 3 0 0 1 0 5.6M18 14.5c2 .8 3 2.4 3 4.5",
  policy: "M12 3l8 3v6c0 4.5-3.5 8-8 9-4.5-1-8-4.5-8-9V6z",
  theme: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18M12 3v18M12 9l5-4.5M12 14l8-7M12 19l9-8",
  key: "M8 19a4 4 0 1 0 0-8 4 4 0 0 0 0 8M11 12l9-8M17 7l3 3",
  close: "M6 6l12 12M18 6L6 18",
  search: "M11 18a7 7 0 1 0 0-14 7 7 0 0 0 0 14M16 16l5 5",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
