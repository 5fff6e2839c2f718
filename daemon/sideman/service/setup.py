"""The choices that last through a restart: each is made now, and written into the config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sideman import values
from sideman.errors import SidemanError, explain
from sideman.protocol.daemon_options import Input
from sideman.protocol.words import option_name
from sideman.service.config_edits import save_control, save_edit, saved_controls, with_control
from sideman.service.devices import Devices
from sideman.service.midi_map import Control, MidiMap, requests_for
from sideman.service.setlist import SetList, bundled_parts

_LONGEST_NAME, _MOST_SONGS = 60, 500  # of a set list


@dataclass
class SetUp:
    """The ports, pedals, sounds and set lists of a running daemon. It is for the control thread."""

    config: Path
    setlist: SetList
    midi_map: MidiMap
    devices: Devices

    def summary(self) -> dict[str, Any]:
        """The reply to `setup`."""
        inputs, outputs = self.devices.available()
        return {
            "inputs": inputs,
            "outputs": outputs,
            "controls": saved_controls(self.config),
            "setlists": self.setlist.lists,
        }

    def prefer(self, changes: dict[str, Any], written: dict[str, Any]) -> None:
        """Keep options for every song. A part that only an imported style has is not saved."""
        self.setlist.prefer(changes)

        def edit(document: Any) -> None:
            for name in written.keys() - {"parts"}:
                document[_spelt(document, name)] = "off" if written[name] is None else written[name]
            for part, mix in changes.get("parts", {}).items():
                if part in bundled_parts():
                    parts = document.setdefault(_spelt(document, "parts"), {})
                    parts.setdefault(part, {}).update(mix)

        save_edit(self.config, edit)

    def unmix(self) -> None:
        """Forget the mixer's settings."""
        self.setlist.unmix()
        save_edit(self.config, lambda document: document.pop(_spelt(document, "parts"), None))

    def connect(self, inputs: list[str] | None, outputs: list[str] | None) -> None:
        """Listen to these ports and play into those. None leaves that direction as it is."""
        options = self.devices.choose(inputs, outputs)
        chosen: dict[str, Any] = {}
        if inputs is not None:
            chosen["in"] = [*map(_written, options.inputs)]
        if outputs is not None:
            chosen["out"] = outputs
        save_edit(self.config, lambda document: document.update(chosen))

    def learn(self, line: str | None) -> None:
        """Wait for a control to give that command line to. With None, stop waiting."""
        if line is not None:
            requests_for(line, self.config.parent)
            with_control(self.config, Control("cc", 0), line)  # refuse a broken config now
        self.midi_map.learning = line

    def map(self, control: Control, line: str) -> None:
        """Give a control that command line, which ends any wait for one."""
        self.midi_map.mapped[control] = requests_for(line, self.config.parent)
        self.midi_map.learning = None
        try:
            save_control(self.config, control, line)
        except (SidemanError, OSError) as error:
            raise SidemanError(
                f"{control} is {line} until Sideman stops, but cannot be saved: {explain(error)}"
            ) from None

    def unmap(self, control: Control) -> None:
        """Give a control back to the music."""
        if control not in self.midi_map.mapped:
            raise SidemanError(f"{control} has no command")
        save_control(self.config, control, None)
        del self.midi_map.mapped[control]

    def arrange(self, name: str, songs: list[str]) -> None:
        """Make a set list, or give one these songs."""
        if not 1 <= len(name := name.strip()) <= _LONGEST_NAME:
            raise SidemanError(f"give the set list a name of 1 to {_LONGEST_NAME} characters")
        if len(songs) > _MOST_SONGS:
            raise SidemanError(f"a set list has at most {_MOST_SONGS} songs")
        spelt = self.setlist.spelt(songs)
        save_edit(self.config, lambda each: each.setdefault("setlists", {}).update({name: spelt}))
        self.setlist.arrange(name, spelt)

    def unlist(self, name: str) -> None:
        name = values.OneOf(self.setlist.lists)(name)

        def edit(document: Any) -> None:
            document.get("setlists", {}).pop(name, None)
            if str(document.get("setlist", "")).lower() == name.lower():
                del document["setlist"]

        save_edit(self.config, edit)
        self.setlist.arrange(name, None)


def _spelt(document: Any, name: str) -> str:
    """An option's name as the config has it."""
    return next((each for each in document if option_name(each) == name), name)


def _written(source: Input) -> str | dict[str, Any]:
    """An input as the config has it."""
    filters: dict[str, Any] = {}
    if source.channels:
        filters["channels"] = sorted(channel + 1 for channel in source.channels)
    if source.keys:
        filters["keys"] = [source.keys[0], source.keys[-1]]
    return {"name": source.name, **filters} if filters else source.name
