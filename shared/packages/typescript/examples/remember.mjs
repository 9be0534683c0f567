import { Stillroom } from "stillroom";

const memory = new Stillroom({ userId: "ana" });
await memory.add("I prefer React for dashboards.", { sessionId: "monday", wait: "ready" });
console.log((await memory.context("Which framework for the dashboard?", { sessionId: "friday" })).prompt);
