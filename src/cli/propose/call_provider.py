"""Calls the provider that the first argument names, with the JSON call on standard input."""

import importlib
import json
import os
import sys

# Only the reply may reach standard output, whatever the provider prints.
reply_stream = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)

module, _, name = sys.argv[1].partition(":")
call = json.loads(sys.stdin.buffer.read())
generate = getattr(importlib.import_module(module), name or "generate")
reply = generate(call["prompt"], call["model_id"], call["attempt"], call["context"])
if not isinstance(reply, str):
    sys.exit(f"the provider returned {type(reply).__name__}, not str")
with reply_stream:
    reply_stream.write(reply.encode(errors="surrogateescape"))
