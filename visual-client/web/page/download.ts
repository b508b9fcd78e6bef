/** Long enough for a browser that asks where to save the file before it reads it. */
const URL_LIFETIME_MS = 60_000;

/** Hands a text file to the browser's downloads. */
export function download(fileName: string, text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), URL_LIFETIME_MS);
}
