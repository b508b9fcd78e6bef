dee.place("auditor", "auditor", {})
dee.place("turnstile", "turnstile", { at = { 0, 2, 0 } })
dee.place("load", "load", {})
