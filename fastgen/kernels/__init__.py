"""All compiled code. Python reaches it through the entry points that `runtime/parts` declares."""
