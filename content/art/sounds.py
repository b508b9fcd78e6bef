"""Each game's sound effects, and its music, which loops."""

from kit.synth import BELL, FLUTE, LUTE, MARIMBA, PURE, REED, Sound, noise, tone, tune


def _bang(hertz: float, seconds: float) -> Sound:
    return noise(hertz, seconds) + tone(150, seconds * 0.6, glide=0.3) * 1.2


def _knock(hertz: float) -> Sound:
    return tone(hertz, 0.12, MARIMBA, glide=0.7) + noise(900, 0.05) * 0.5


def _fanfare() -> Sound:
    return tune("G4 C5 E5 G5 . E5 G5", 0.11, REED, 0.45) + tune("C4 . . E4 . . C4", 0.11, LUTE, 0.7)


def _munch() -> Sound:
    return (noise(2200, 0.07) + noise(500, 0.1)).repeat(3, 0.16)


def keep() -> dict[str, Sound]:
    air = "A4 . D5 . E5 F5 | E5 . C5 . A4 . | G4 . B4 . D5 B4 | A4 . . . . . |"
    air += "F5 . E5 . D5 C5 | D5 . B4 . G4 . | A4 . C5 . E5 C5 | D5 . . . . ."
    lute = "D3 A3 D4 F4 D4 A3 | A2 E3 A3 C4 A3 E3 | G2 D3 G3 B3 G3 D3 | D3 A3 D4 F4 D4 A3 |"
    lute += "F3 A3 C4 F4 C4 A3 | G2 D3 G3 B3 G3 D3 | A2 E3 A3 C4 A3 E3 | D3 A3 D4 A3 D3 ."
    drips = tune(". . A5 . . . . D6 . . . . . F5 . .", 0.4, BELL, 0.9) * 0.12
    drone = tune("D2 A2 D#2 A2", 1.6, LUTE, 4, attack=1.2)
    crackle = sum((noise(3000 + n, 0.02).after(n * 0.618 % 1.5) for n in range(14)), Sound([]))
    return {
        "music": (tune(air, 0.3, FLUTE, 1.1, attack=0.06) + tune(lute, 0.3, LUTE, 0.9) * 0.5).looped(14.4),
        "dungeon": (drone + drips).looped(6.4),
        "fire": (noise(350, 1.5, attack=0.5).repeat(4, 0.375) + crackle * 0.5).looped(1.5),
        "revolver": _bang(2600, 0.35),
        "machine_gun": _bang(3600, 0.12),
        "cannon": _bang(500, 0.9),
        "swing": noise(1500, 0.25, attack=0.15),
        "hit": _bang(700, 0.16),
        "fall": tone(330, 0.6, REED, glide=0.4),
        "coins": tune("B5 E6 B6", 0.06, BELL, 0.3),
        "pick_up": tone(520, 0.14, FLUTE, glide=1.9),
        "drink": tone(240, 0.1, glide=2).repeat(3, 0.14),
        "lever": _knock(420).repeat(3, 0.06) + _knock(130).after(0.24) * 1.6,
        "door": tone(170, 0.6, REED, glide=1.6, attack=0.15).flutter(31) + _knock(110),
        "gate": noise(260, 1.6, attack=0.2) + _knock(310).repeat(12, 0.11) * 0.25,
        "bell": tone(294, 2, BELL),
        "fanfare": _fanfare(),
        "howl": tone(390, 1.2, FLUTE, glide=1.45, attack=0.4).flutter(6),
        "bleat": tone(360, 0.6, REED, glide=0.88, attack=0.05).flutter(13),
        "rattle": (_knock(900) + _knock(1250).after(0.04)).repeat(3, 0.09),
    }


def hunt() -> dict[str, Sound]:
    air = "G4 B4 D5 . B4 D5 G5 . | E5 . C5 E5 D5 . B4 . | C5 . A4 C5 B4 . G4 B4 | A4 . F#4 A4 D5 . . . |"
    air += "G4 B4 D5 . B4 D5 G5 . | E5 . G5 E5 D5 . B4 . | C5 E5 D5 C5 B4 . A4 . | G4 . D4 . G4 . . ."
    bass = "G2 D3 G2 D3 | C3 G3 G2 D3 | A2 E3 G2 D3 | D3 A3 D3 F#3 |"
    bass += "G2 D3 G2 D3 | C3 G3 G2 D3 | C3 E3 D3 F#3 | G2 D3 G2 ."
    return {
        "music": (tune(air, 0.2, MARIMBA, 0.45) + tune(bass, 0.4, LUTE, 0.4) * 0.6).looped(12.8),
        "shot": _bang(1600, 0.4),
        "plant": noise(700, 0.12).repeat(2, 0.14) + tone(400, 0.12, glide=2).after(0.3),
        "munch": _munch(),
        "squeak": tone(1300, 0.1, FLUTE, glide=1.5).repeat(2, 0.1),
        "score": tune("E5 G5 C6", 0.07, BELL, 0.35),
        "ouch": tone(420, 0.35, REED, glide=0.5),
        "whistle": tone(2100, 0.6, PURE, attack=0.03).flutter(34),
        "win": _fanfare(),
    }


def house() -> dict[str, Sound]:
    air = "E5 . . G5 . B4 . . | C5 . E5 . . A4 . . | F5 . . E5 . C5 . A4 | B4 . D5 . . G4 . . |"
    air += "E5 . . D5 . C5 . G4 | A4 . B4 . D5 . . ."
    chords = "C3 G3 B3 E4 | A2 E3 G3 C4 | D3 A3 C4 F4 | G2 F3 B3 D4 | C3 G3 B3 E4 | F3 A3 G3 B3"
    return {
        "music": (tune(air, 0.28, MARIMBA, 1) + tune(chords, 0.56, FLUTE, 1.8) * 0.6).looped(13.44),
        "sizzle": noise(7000, 1.5, attack=0.1).flutter(17),
        "eat": _munch(),
        "splash": noise(2400, 0.9, attack=0.1) * 0.5 + tone(500, 0.07, glide=2.2).repeat(4, 0.17),
        "snore": tone(70, 0.9, REED, glide=1.2, attack=0.5).flutter(24)
        + noise(1200, 0.7, 0.3).after(0.9) * 0.2,
        "chatter": tune("E4 G4 D4 . A4 G4 E4 C5", 0.09, REED, 0.12, attack=0.02),
        "coffee": noise(900, 1, attack=0.2).flutter(11) + tone(1320, 0.5, BELL).after(0.9) * 0.4,
        "fridge": _knock(120) + tone(1900, 0.15, BELL).after(0.08) * 0.15,
        "place": _knock(190),
        "sell": tune("G5 C6 G6", 0.07, BELL, 0.35),
        "click": _knock(880),
        "television": tune("C5 E5 G5 E5 F5 A5 G5 .", 0.14, REED, 0.2),
    }


def wilds() -> dict[str, Sound]:
    air = "D5 . . E5 F#5 . A5 . | B5 . A5 . F#5 . . . | E5 . . F#5 E5 . D5 . | B4 . . . A4 . . . |"
    air += "D5 . . F#5 A5 . D6 . | B5 . A5 . . F#5 E5 ."
    harp = "D3 A3 E4 F#4 | B2 F#3 D4 F#4 | G2 D3 B3 E4 | A2 E3 B3 E4 | D3 A3 E4 A4 | G2 D3 A3 E4"
    melody = tune(air, 0.32, FLUTE, 1.5, attack=0.12) + tune(harp, 0.64, LUTE, 2.2) * 0.55
    return {
        "music": melody.looped(15.36),
        "chop": _knock(170) + noise(1800, 0.09) * 0.7,
        "timber": noise(600, 0.9, attack=0.45) + _bang(260, 0.5).after(0.8),
        "quarry": tone(1450, 0.16, BELL) + noise(3200, 0.06),
        "rustle": noise(4200, 0.2, attack=0.06).repeat(2, 0.16),
        "bow": tone(190, 0.22, LUTE, glide=0.8) + noise(2600, 0.2, attack=0.04) * 0.4,
        "thud": _bang(520, 0.14),
        "dig": noise(650, 0.22, attack=0.03).repeat(2, 0.3),
        "build": _knock(240).repeat(4, 0.15),
        "eat": _munch(),
        "splash": noise(2000, 0.7, attack=0.03) + tone(380, 0.08, glide=2).repeat(3, 0.13) * 0.5,
        "neigh": tone(760, 0.8, REED, glide=0.55, attack=0.05).flutter(11),
        "kindle": noise(700, 0.8, attack=0.3) * 0.6 + tune("D5 F#5 A5 D6", 0.13, BELL, 1.1).after(0.3),
    }
