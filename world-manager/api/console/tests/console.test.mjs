// The console in Chromium. The views' tests run in this one process, so that they share a browser and a world.

import "./views/balance.mjs";
import "./views/cluster.mjs";
import "./views/debug.mjs";
import "./views/inspector.mjs";
import "./views/map.mjs";
import "./views/phone.mjs";
import "./views/players.mjs";
import "./views/rules.mjs";
import "./views/session.mjs";
