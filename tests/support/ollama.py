"""A real Ollama with a tiny model, both downloaded on first use."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from stillroom import assets
from stillroom_local.ports import answers_http, free_port
from tests.support.stack import start_process

MODEL = "smollm2"

_REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "model.safetensors")
_MODELFILE = '''FROM {folder}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


@contextmanager
def start_ollama():
    """Yields the server's address, once it has `MODEL`."""
    program = assets.conda_program("ollama 0.24.* cpu*", "ollama")
    [folder] = {assets.hub_file(_REPOSITORY, name).parent for name in _FILES}
    with tempfile.TemporaryDirectory(prefix="stillroom-ollama-") as name:
        scratch, port = Path(name), free_port()
        env = {"HOME": name, "OLLAMA_MODELS": f"{name}/models", "OLLAMA_HOST": f"127.0.0.1:{port}"}
        env |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": "4096"}
        (scratch / "Modelfile").write_text(_MODELFILE.format(folder=folder))
        with start_process([program, "serve"], lambda: answers_http(port, "/api/version"), scratch / "log", env):
            create = [program, "create", MODEL, "--file", scratch / "Modelfile"]
            created = subprocess.run(create, env=os.environ | env, capture_output=True, text=True)
            assert created.returncode == 0, created.stderr[-2000:]
            url = f"http://127.0.0.1:{port}"
            httpx.post(f"{url}/api/generate", json={"model": MODEL}, timeout=200, trust_env=False).raise_for_status()
            yield url
