// The accounts that this browser is signed in to. A password is never kept.

import { Stored } from "./storage.js";

const MAX_ACCOUNTS = 12;

interface Account {
  name: string;
  /** A guest has none. */
  token?: string;
}

/** The latest first. */
const accounts = new Stored("localStorage", "accounts");
/** Two tabs may play as two accounts, and a reload must keep each as it was. Empty after signing out. */
const nameInTab = new Stored("sessionStorage", "name");

function isAccount(value: unknown): value is Account {
  const { name, token } = Object(value) as Record<string, unknown>;
  return typeof name === "string" && (token === undefined || typeof token === "string");
}

function readAccounts(): Account[] {
  const stored = accounts.read();
  return Array.isArray(stored) ? stored.filter(isAccount) : [];
}

const allBut = (name: string) => readAccounts().filter((account) => account.name !== name);

/** The account to join as without asking: the link's, or this tab's, or the last that any tab used. */
export function nameToResume(): string | undefined {
  const [linked, inTab] = [new URLSearchParams(location.search).get("name"), nameInTab.read()];
  return linked || (typeof inTab === "string" ? inTab : readAccounts()[0]?.name) || undefined;
}

export function tokenOf(name: string): string | undefined {
  return readAccounts().find((account) => account.name === name)?.token;
}

export function remember(name: string, token = tokenOf(name)): void {
  accounts.write([{ name, token }, ...allBut(name)].slice(0, MAX_ACCOUNTS));
  setNameInTab(name);
}

export function signOut(name: string): void {
  accounts.write(allBut(name));
  setNameInTab("");
}

function setNameInTab(name: string): void {
  nameInTab.write(name);
  const url = new URL(location.href);
  if (url.searchParams.has("name") && url.searchParams.get("name") !== name) {
    url.searchParams.delete("name");
    history.replaceState(null, "", url);
  }
}
