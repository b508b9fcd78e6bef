// One process runs them all, so that they share a browser and its worlds.

import "./play/games.mjs";
import "./play/phone.mjs";
import "./play/travel.mjs";
import "./play/devices.mjs";
import "./play/accounts.mjs";
import "./play/sign-in.mjs";
import "./play/screens.mjs";
import "./play/content.mjs";
import "./play/messages.mjs";
