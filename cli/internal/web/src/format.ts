export function count(n: number): string {
  return n.toLocaleString("en-US");
}

export function counted(n: number, one: string, many = `${one}s`): string {
  return `${count(n)} ${n === 1 ? one : many}`;
}

/** Makes a sentence of one of the server's messages. */
export function sentence(message: string): string {
  const start = /^[a-z]+ /.test(message) ? message.charAt(0).toUpperCase() : message.charAt(0); // not of a name
  return start + message.slice(1) + (/[.?]$/.test(message) ? "" : ".");
}

const two = (n: number) => String(n).padStart(2, "0");

/** Writes a time in the browser's zone, in a form that can be typed back. */
export function time(when: string | number, milliseconds = false): string {
  const t = new Date(when);
  const day = `${t.getFullYear()}-${two(t.getMonth() + 1)}-${two(t.getDate())}`;
  const clock = `${two(t.getHours())}:${two(t.getMinutes())}:${two(t.getSeconds())}`;
  return `${day} ${clock}${milliseconds ? `.${String(t.getMilliseconds()).padStart(3, "0")}` : ""}`;
}

/** Leaves the day out if it is today. */
export function shortTime(when: string | number): string {
  return time(when).replace(`${time(Date.now()).slice(0, 10)} `, "");
}

/** Gives a typed time the browser's day and zone, since the server would read it in its own. */
export function inOwnZone(typed: string): string {
  const dayOf = (word: string) => {
    const day = new Date();
    return time(day.setDate(day.getDate() - (/^y/i.test(word) ? 1 : 0))).slice(0, 10);
  };
  const text = typed.trim().replace(/(to|yester)day/i, dayOf);
  const isAgeOrSequence = !/\d:\d\d|\d-\d\d-\d\d|\d ?[ap]m/i.test(text);
  const hasZone = /(z|utc|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text);
  if (isAgeOrSequence || hasZone) return text;
  const east = -new Date(Date.parse(text.replace(" ", "T")) || Date.now()).getTimezoneOffset();
  return `${text} ${east < 0 ? "-" : "+"}${two(Math.floor(Math.abs(east) / 60))}:${two(Math.abs(east) % 60)}`;
}
