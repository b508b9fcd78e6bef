// One process runs them all, so that they share a browser.

import "./network/resuming.mjs";
import "./network/together.mjs";
import "./network/firefox.mjs";
