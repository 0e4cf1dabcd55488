"""Every command's help, and completion in a real shell."""

import re
import shlex
import shutil
import subprocess
from contextlib import redirect_stdout
from importlib import import_module
from io import StringIO
from itertools import takewhile

from twisted.trial.unittest import SkipTest, SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import TIMEOUT, run
from zappy.base.errors import UserError
from zappy.cli.main import MENU
from zappy.cli.shared.menu import Menu, load

SCRIPTS = {
    "zappy_server": "hosting.serve:as_reference",
    "zappy_server_classic": "hosting.serve:as_classic",
    "zappy_ai": "ai.bot:as_zappy_ai",
    "zappy_gui": "watching.view",
}
PLUGINS = {
    "zappy": "zappy.tap",
    "zappy-grid": "zappy.minigames.grid.tap",
    "zappy-jinn": "zappy.minigames.jinn.tap",
    "zappy-relay": "zappy.minigames.relay.tap",
}


def commands(program="zappy", menu=MENU):
    for name, (target, _) in menu.commands.items():
        if isinstance(chosen := load(target), Menu):
            yield from commands(f"{program} {name}", chosen)
        else:
            yield f"{program} {name}", chosen


def printed(call, *arguments):
    """Return what a call prints before it exits with status 0."""
    with redirect_stdout(StringIO()) as output:
        try:
            call(*arguments)
        except SystemExit as exit:
            assert not exit.code
    return output.getvalue()


def readers():
    """Yield the name of everything that has a help, and a function that parses its arguments."""
    for program, command in (*commands(), *((name, load(each)) for name, each in SCRIPTS.items())):
        yield program, command.make_parser(program).parse
    for name, module in PLUGINS.items():

        def parse(arguments, module=module):
            options = import_module(module).Options()
            options.parseOptions(arguments)
            return options.settings

        yield f"twistd {name}", parse


def examples(program, text):
    """Return the arguments of each example, without twistd's own options and redirections."""
    lines = re.search(r"^Examples?:\n((?:  .*\n)+)", text, re.MULTILINE)[1]
    found = re.findall(
        rf"^  {program} ([^>\n]*)", lines.replace(" -n --pidfile=", ""), re.MULTILINE
    )
    return [shlex.split(each, comments=True) for each in found]


def options(text):
    """Return what the help says of each long flag."""
    rows = re.findall(
        r"^  (?:-\w, )?--([\w-]+)\S*(?: \S+)?\s\s+(.*(?:\n {30}.*)*)", text, re.MULTILINE
    )
    return {flag: " ".join(words.split()) for flag, words in rows}


class HelpTests(SynchronousTestCase):
    def test_every_command_has_an_example_that_parses(self):
        for program, parse in readers():
            found = examples(program, printed(parse, ["--help"]))
            self.assertTrue(found, program)
            for arguments in found:
                parse(arguments)

    def test_every_option_has_a_phrase_and_shows_its_default(self):
        for program, parse in readers():
            text = printed(parse, ["--help"])
            example, said = examples(program, text)[0], options(text)
            self.assertEqual(len(said), len(re.findall("^  -", text, re.MULTILINE)), program)
            # The words before the first flag are the arguments that the command needs.
            usual = parse(list(takewhile(lambda word: not word.startswith("-"), example)))
            for flag, words in said.items():
                self.assertGreater(len(words.partition(" (")[0].split()), 2, f"{program} --{flag}")
                value = getattr(usual, flag.replace("-", "_"), None)
                if value is not False and value not in (None, "", ()):
                    shown = " ".join(value) if isinstance(value, tuple) else value
                    self.assertIn(f"default: {'on' if value is True else shown})", words, program)

    def test_help_before_a_name_is_that_commands_help(self):
        for program, command in commands():
            self.assertEqual(
                printed(MENU, "zappy", ["help", *program.split()[1:]]),
                command.make_parser(program).format_help(),
            )

    def test_the_overview_groups_the_commands_by_reader(self):
        for arguments in ([], ["help"], ["-h"], ["help", "help"], ["help", "--", "--help"]):
            self.assertRegex(printed(MENU, "zappy", arguments), "If you write an AI:\n  match ")

    def test_an_unknown_name_gets_a_suggestion(self):
        for words, hint in ((["help", "mach"], "match"), (["help", "replay", "inf"], "info")):
            error = self.assertRaises(UserError, MENU, "zappy", words)
            self.assertEqual(str(error), f"unknown command {words[-1]!r}; did you mean {hint}?")

    def test_the_overview_imports_no_library(self):
        done = run("python", "-X", "importtime", "-m", "zappy", "--help")
        self.assertIn("zappy.cli.main", done.stderr)
        self.assertNotRegex(done.stderr, "shtab|msgspec|twisted")

    def test_a_server_and_a_bot_start_without_what_they_seldom_need(self):
        for command, unneeded in (("serve", "service_identity"), ("bot", "tomllib|msgspec")):
            done = run("python", "-X", "importtime", "-m", "zappy", command, "--help")
            self.assertIn("zappy.base.flags", done.stderr)
            self.assertNotRegex(done.stderr, unneeded)


class CompletionTests(SynchronousTestCase):
    def shell(self, name, code):
        if not shutil.which(name):
            raise SkipTest(f"{name} is not installed")
        folder = scratch_folder(self)
        (folder / "script").write_text(printed(MENU, "zappy", ["completion", name]))
        (folder / "chosen.zr").touch()
        done = subprocess.run(
            [name, "-f", "-c", code], cwd=folder, capture_output=True, text=True, timeout=TIMEOUT
        )
        self.assertEqual(done.stderr, "")
        return done.stdout.splitlines()

    def test_bash_completes_commands_flags_choices_and_files(self):
        offers = {
            "zappy to": "tour tournament",
            "zappy help ma": "match",
            "zappy replay ex": "explain",
            "zappy match --max-u": "--max-units",
            "zappy match --rules cl": "classic classic-minimum",
            "zappy bot --dialect co": "compact",
            "zappy replay info cho": "chosen.zr",
            "zappy serve --config cho": "chosen.zr",
            "zappy match idle --watch ch": "champion chosen.zr",
        }
        code = 'eval "$(<script)"\n'
        for line in offers:
            code += f"COMP_WORDS=({line}) COMP_CWORD={line.count(' ')}; _shtab_zappy\n"
            code += 'echo "${COMPREPLY[*]}"\n'
        found = [" ".join(sorted(each.split())) for each in self.shell("bash", code)]
        self.assertEqual(found, list(offers.values()))

    def test_zsh_takes_the_script_and_any_number_of_bots(self):
        # It registers itself before the first prompt.
        code = 'autoload compinit; compinit -uD; eval "$(<script)"; $precmd_functions\n'
        code += "print -l $_comps[zappy] $_shtab_zappy_match_options[-1]"
        function, bots = self.shell("zsh", code)
        self.assertEqual(function, "_shtab_zappy")
        self.assertRegex(bots, r"^\*:[^:]+:{_files; compadd champion ")

    def test_zsh_does_not_take_the_hosts_flag_for_help_which_ends_completion(self):
        code = 'autoload compinit; compinit -uD; eval "$(<script)"; print -l $_shtab_zappy_options'
        self.assertNotRegex("\n".join(self.shell("zsh", code)), r"\)-h\[")

    def test_another_shell_is_refused(self):
        error = self.assertRaises(UserError, MENU, "zappy", ["completion", "csh"])
        self.assertEqual(str(error), "SHELL must be one of bash, zsh, not 'csh'")
