"""Names that compete for one place, so that choosing one can end another."""

from stillroom_extraction.reader.lexicon import words

_TOOLS = {
    "editor": "vim neovim emacs vscode vs_code sublime sublime_text zed helix intellij pycharm atom cursor nano",
    "database": "postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb oracle cockroachdb cassandra mssql",
    "language": "python rust java kotlin typescript javascript golang ruby php scala swift elixir haskell c# c++",
    "frontend": "react vue svelte angular solid ember htmx jquery",
    "backend": "django flask fastapi rails express laravel",
    "system": "linux macos mac windows ubuntu debian fedora arch nixos freebsd",
    "phone": "android iphone ios",
    "browser": "firefox chrome safari edge brave",
    "cloud": "aws gcp azure google_cloud heroku hetzner digitalocean vercel netlify cloudflare",
    "orchestrator": "kubernetes k8s nomad ecs swarm",
    "builds": "jenkins circleci github_actions travis buildkite",
    "forge": "github gitlab bitbucket",
    "tracker": "jira trello linear asana",
    "notes": "notion obsidian evernote onenote logseq",
    "chat": "slack teams discord",
    "queue": "kafka rabbitmq sqs nats",
    "packages": "npm yarn pnpm bun",
    "python packages": "pip poetry uv pipenv conda",
    "shell": "bash zsh",
    "protocol": "rest graphql grpc",
}
_OPTIONS = {
    "indentation": "tab tabs space spaces",
    "theme": "dark_mode light_mode dark_theme light_theme",
    "units": "metric imperial",
    "temperature": "celsius fahrenheit",
    "hot drink": "tea coffee",
    "seat": "window_seat aisle_seat",
}
_KIND = {name: kind for kind, names in (_TOOLS | _OPTIONS).items() for name in words(names)}

REGIONS = words("""afghanistan albania algeria argentina armenia australia austria bangladesh belgium bolivia brazil
    britain bulgaria cambodia canada chile china colombia croatia cuba cyprus czechia denmark ecuador egypt england
    estonia ethiopia finland france georgia germany ghana greece hungary iceland india indonesia iran iraq ireland
    israel italy jamaica japan jordan kenya korea south_korea latvia lebanon lithuania malaysia malta mexico morocco
    nepal netherlands new_zealand nigeria norway pakistan peru philippines poland portugal romania russia scotland
    serbia slovakia slovenia south_africa spain sri_lanka sweden switzerland taiwan tanzania thailand tunisia turkey
    uganda ukraine uruguay venezuela vietnam wales uk us usa uae united_states united_kingdom states america europe
    asia africa alabama alaska arizona california colorado florida illinois massachusetts michigan minnesota nevada
    ohio oregon pennsylvania texas utah vermont virginia wisconsin ontario quebec alberta bavaria yorkshire""")
"""Places that hold towns, so that living in one does not contradict living in a town."""


def kind_of(name: str) -> str | None:
    """What a tool or option is a choice of. A version number does not matter."""
    return _KIND.get(" ".join(word for word in name.split() if not word.lstrip("v")[:1].isdigit()))


def tool_kind(name: str) -> str | None:
    return kind if (kind := kind_of(name)) in _TOOLS else None
