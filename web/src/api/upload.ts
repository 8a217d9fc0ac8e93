// POST /api/v1/upload

import type { Changes } from "../app/place";
import { formatTime } from "../app/range";
import { DAY } from "../text/times";
import { send, urlOf } from "./client";

export interface Delivery {
  warnings: string[];
  /** Their times are in RFC 3339. */
  uploads: { from: string; to: string; rows: number; spans: number }[];
}

/** Without a token of its own, it goes with the one that reads. */
export async function upload(file: File, parameters: Changes, token: string): Promise<Delivery> {
  // A file without a date ends when it was written, so that it counts once however often it is sent.
  const end = formatTime(file.lastModified > DAY ? file.lastModified : Date.now());
  const reply = await send(urlOf("upload", { ...parameters, file: file.name, end }), {
    method: "POST",
    body: file,
    ...(token !== "" && { headers: { Authorization: `Bearer ${token}` } }),
  });
  return reply.json();
}
