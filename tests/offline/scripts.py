import json


def write_script(folder, entries):
    path = folder / "script.json"
    path.write_text(json.dumps(entries))
    return path


def call(name, /, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}
