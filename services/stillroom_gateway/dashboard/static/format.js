// Numbers and times as people read them.

import { h } from "./dom.js";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const relative = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

export const number = (value) => value.toLocaleString("en");
export const compact = (value) => (value < 10000 ? number(Math.round(value * 10) / 10) : short.format(value));
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const day = (time) => days.format(new Date(time));
export const moment = (time) => moments.format(new Date(time));
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);
export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

const TOPICS = { mind: "Mental health", screen: "Films and games", style: "Style of replies" };
export const topicName = (name) => TOPICS[name] ?? sentence(name);

export function signed(value, digits = 2) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? `${value < 0 ? "−" : "+"}${size}` : size;
}

export function milliseconds(value) {
  return value >= 1000 ? `${(value / 1000).toFixed(1)} s` : `${value < 10 ? +value.toFixed(1) : Math.round(value)} ms`;
}

/** "3 hours ago" within a week, and the date beyond it. */
export function when(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  const near = unit ? relative.format(-Math.floor(seconds / size), unit) : "just now";
  return h("time", { datetime: time, title: moment(time) }, seconds > -60 && seconds < 7 * 86400 ? near : day(time));
}

/** Our own wording, with what stands in backticks set as code. */
export const prose = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
