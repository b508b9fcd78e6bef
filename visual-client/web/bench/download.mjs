// The bytes that a first visit is sent over HTTP.

import { once } from "node:events";
import { get } from "node:http";
import { buffer } from "node:stream/consumers";
import { inBrowser, inKeep, until } from "./setup.mjs";

async function sentBytes(url, encoding) {
  const [reply] = await once(get(url, { headers: { "accept-encoding": encoding } }), "response");
  if (reply.statusCode !== 200) throw new Error(`${url} was answered with ${reply.statusCode}`);
  return (await buffer(reply)).length;
}

async function requestedUrls(page, web) {
  const urls = new Set();
  page.on("request", (request) => request.url().startsWith(web) && urls.add(request.url()));
  await page.goto(`${web}?name=ada`);
  await until(() => page.evaluate(() => window.dee.state().frames > 0));
  return urls;
}

export function measureDownload() {
  return inKeep([], async ({ web }) => {
    const rows = [];
    for (const url of await inBrowser((page) => requestedUrls(page, web))) {
      const [gzipBytes, brotliBytes] = [await sentBytes(url, "gzip"), await sentBytes(url, "br")];
      rows.push({ file: new URL(url).pathname, gzipBytes, brotliBytes });
    }
    const total = (column) => rows.reduce((sum, row) => sum + row[column], 0);
    return [...rows, { file: "all", gzipBytes: total("gzipBytes"), brotliBytes: total("brotliBytes") }];
  });
}
