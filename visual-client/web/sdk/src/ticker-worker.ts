// Answers each message after the milliseconds that it names. A hidden tab's timers are slowed, but a worker's are not.

addEventListener("message", (event: MessageEvent<number>) => setTimeout(() => postMessage(0), event.data));
