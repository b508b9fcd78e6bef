"""The clips that people play. A positive pitch swings a hanging limb forward, and leans the back backward."""

from kit.rig import SHIFT, Clip, Pose, ramp, swell, toward, wave


def _arm(side: str, pitch: float, bend: float = 0, out: float = 6) -> Pose:
    """The hand stays level, so that whatever it holds points ahead."""
    return {
        f"arm_{side}": (pitch, 0, out if side == "r" else -out),
        f"forearm_{side}": (bend, 0, 0),
        f"hand_{side}": (-pitch - bend, 0, 0),
    }


def _arms(pitch: float, bend: float = 0, out: float = 6) -> Pose:
    return _arm("l", pitch, bend, out) | _arm("r", pitch, bend, out)


def _leg(side: str, pitch: float, bend: float) -> Pose:
    return {f"leg_{side}": (pitch, 0, 0), f"shin_{side}": (-bend, 0, 0)}


def _legs(pitch: float, bend: float) -> Pose:
    return _leg("l", pitch, bend) | _leg("r", pitch, bend)


def idle(t: float) -> Pose:
    breath = wave(t, 2)
    return _arms(2, 10 + 3 * breath, 7 + breath) | {"back": (breath, 0, 0), "head": (-breath, 9 * wave(t), 0)}


def _stride(t: float, swing: float, elbow: float, lean: float, bounce: float) -> Pose:
    pose: Pose = {
        SHIFT: (0, bounce * wave(t, 2, 0.25) * (1 if lean else -1) - 0.015, 0),
        "back": (-lean, -7 * wave(t), 0),
        "head": (lean * 0.6, 6 * wave(t), 0),
    }
    for side, lag in (("l", 0), ("r", 0.5)):
        pose |= _leg(side, swing * wave(t, 1, lag) + 5, swing * 1.5 * max(0.1, wave(t, 1, lag - 0.3)))
        pose |= _arm(side, -0.85 * swing * wave(t, 1, lag), elbow, 8)
    return pose


def greet(t: float) -> Pose:
    raised: Pose = {"arm_r": (0, 0, 115), "forearm_r": (0, 0, 35 + 28 * wave(t, 3)), "head": (0, 0, 8)}
    return _arm("l", 2, 10) | toward(raised, swell(t))


def talk(t: float) -> Pose:
    hands = _arm("r", 20, 60 + 25 * wave(t, 2), 16) | _arm("l", 10, 45 + 20 * wave(t, 1, 0.3), 14)
    return hands | {"head": (5 * wave(t, 3), 8 * wave(t), 0)}


def use(t: float) -> Pose:
    return toward(_arm("r", 65, 20) | _arm("l", -10, 20) | {"back": (-14, 12, 0)}, swell(t, 0.4))


def cheer(t: float) -> Pose:
    hop = abs(wave(t))
    return toward(_arms(0, 0, 125 + 15 * hop) | {SHIFT: (0, 0.22 * hop, 0), "head": (14, 0, 0)}, swell(t))


def dance(t: float) -> Pose:
    sway, dip = wave(t), abs(wave(t))
    arms = _arm("r", 50 + 55 * sway, 60, 30) | _arm("l", 50 - 55 * sway, 60, 30)
    trunk: Pose = {"hips": (0, 22 * sway, 0), "back": (0, 0, 9 * sway), "head": (6 * dip, 0, -12 * sway)}
    return arms | trunk | _legs(28 * dip, 56 * dip) | {SHIFT: (0.08 * sway, -0.07 * dip, 0)}


def bow(t: float) -> Pose:
    return toward(_arm("r", 35, 85, -15) | _arm("l", -35, 10) | {"back": (-50, 0, 0)}, swell(t, 0.35))


def hit(t: float) -> Pose:
    return toward(_arms(25, 40, 30) | {"back": (18, 0, 0), "head": (14, 0, 0)}, swell(t, 0.4))


def die(t: float) -> Pose:
    fallen: Pose = {"hips": (88, 0, 0), "head": (-8, 30, 0), SHIFT: (0, -0.45, 0.3)}
    return toward(fallen | _arms(0, 10, 65) | _leg("l", 25, 45), ramp(t, 0, 0.7))


def attack(t: float) -> Pose:
    raised, struck = ramp(t, 0, 0.35) - ramp(t, 0.35, 0.55), ramp(t, 0.35, 0.55) - ramp(t, 0.65, 1)
    return _arm("l", -20 * struck, 30) | {
        "arm_r": (150 * raised + 50 * struck, 0, 12),
        "hand_r": (-70 * raised - 110 * struck, 0, 0),
        "back": (8 * raised - 18 * struck, 25 * struck - 20 * raised, 0),
    }


def shoot(t: float) -> Pose:
    kick = swell(t, 0.3)
    return _arm("r", 70, 20 + 12 * kick, 0) | _arm("l", 65, 30, -25) | {"back": (6 * kick, 0, 0)}


def plant(t: float) -> Pose:
    crouch: Pose = {SHIFT: (0, -0.26, 0.05), "back": (-35, 0, 0)}
    return toward(crouch | _legs(70, 115) | _arms(55 + 12 * wave(t, 3), 10), swell(t, 0.25))


def sit(t: float) -> Pose:
    return idle(t) | _legs(88, 80) | _arms(20, 45) | {SHIFT: (0, -0.1, 0)}


def eat(t: float) -> Pose:
    bite = swell(t, 0.4)
    return sit(0) | _arm("r", 45 + 20 * bite, 40 + 60 * bite, -10 * bite) | {"head": (6 * bite - 12, 0, 0)}


def watch(t: float) -> Pose:
    return sit(t) | _arms(-10, 60, 30) | {"back": (12, 0, 0), "head": (-8 + 2 * wave(t, 4), 0, 4 * wave(t))}


def sleep(t: float) -> Pose:
    return _arms(8, 20 + 4 * wave(t)) | {"hips": (90, 0, 0), "head": (-14, 20, 0), SHIFT: (0, 0.04, -0.2)}


def cook(t: float) -> Pose:
    stir = _arm("r", 50 + 10 * wave(t), 35, 10 * wave(t, 1, 0.25))
    return stir | _arm("l", 30, 50) | {"head": (-15, 0, 0)}


def wash(t: float) -> Pose:
    scrub = _arm("r", 45 + 12 * wave(t), 35, -12) | _arm("l", 45 - 12 * wave(t), 35, -12)
    return scrub | {"back": (-10, 0, 0), "head": (-12, 0, 0)}


def drink(t: float) -> Pose:
    sip = swell(t, 0.35)
    return _arm("l", 2, 10) | _arm("r", 25 + 45 * sip, 70 + 25 * sip, -18 * sip) | {"head": (16 * sip, 0, 0)}


def read(t: float) -> Pose:
    return _arms(30, 70, -10) | {"head": (-18, 7 * wave(t, 2), 0)}


def swim(t: float) -> Pose:
    reach = wave(t)
    body: Pose = {"hips": (-62, 0, 0), "head": (50, 0, 0), SHIFT: (0, 0.5, 0.3)}
    kick = _leg("l", 18 * wave(t, 2), 15) | _leg("r", -18 * wave(t, 2), 15)
    return body | kick | _arms(125 + 40 * reach, 25 - 20 * reach, 35 + 28 * wave(t, 1, 0.25))


def tread(t: float) -> Pose:
    legs = _leg("l", 30 + 20 * wave(t), 50) | _leg("r", 30 - 20 * wave(t), 50)
    return legs | _arms(25 + 20 * wave(t), 20, 70) | {SHIFT: (0, 0.04 * wave(t, 2), 0)}


def _sneak(t: float, swing: float) -> Pose:
    low: Pose = {SHIFT: (0, -0.26, 0.08), "back": (-38, 0, 0), "head": (30, 0, 0)}
    legs = _leg("l", 68 + swing * wave(t), 112) | _leg("r", 68 - swing * wave(t), 112)
    return low | legs | _arms(35, 60, 14)


def glide(t: float) -> Pose:
    body: Pose = {"hips": (-28, 0, 3 * wave(t)), "head": (22, 0, 0)}
    return body | _arms(0, 5, 88 + 5 * wave(t, 2)) | _legs(-8, 22)


def ride(t: float) -> Pose:
    astride: Pose = {"leg_l": (68, 0, -24), "leg_r": (68, 0, 24)}
    return idle(t) | _legs(68, 70) | astride | _arms(35, 45, 2)


def loose(t: float) -> Pose:
    string = 1 - ramp(t, 0.1, 0.4)
    aimed = _arm("l", 88, 0, -4) | _arm("r", 60 + 20 * string, 120 * string + 30, 25)
    return toward(aimed | {"back": (0, -25, 0), "head": (0, 25, 0)}, 1 - ramp(t, 0.6, 1))


EVERYONE = {
    "idle": Clip(4, idle, 16),
    "walk": Clip(0.8, lambda t: _stride(t, 30, 15, 0, 0.015)),
    "run": Clip(0.55, lambda t: _stride(t, 52, 70, 12, 0.04)),
    "talk": Clip(2, talk, 16),
    "use": Clip(0.7, use, 8),
    "hit": Clip(0.35, hit, 6),
    "die": Clip(0.9, die),
}
SOCIAL = {
    "wave": Clip(1.6, greet, 24),
    "cheer": Clip(1.2, cheer, 16),
    "dance": Clip(1.1, dance, 16),
    "bow": Clip(1.6, bow),
}
ARMED = {"attack": Clip(0.6, attack, 16), "shoot": Clip(0.3, shoot, 6)}
GARDENING = {"plant": Clip(1, plant, 16)}
AT_HOME = {
    "sit": Clip(4, sit),
    "eat": Clip(1.6, eat),
    "watch": Clip(4, watch, 16),
    "sleep": Clip(4, sleep, 8),
    "cook": Clip(0.9, cook, 8),
    "wash": Clip(0.5, wash, 8),
    "drink": Clip(2.4, drink),
    "read": Clip(4, read),
}
OUTDOORS = {
    "swim": Clip(1.2, swim, 16),
    "tread": Clip(1.6, tread),
    "crouch": Clip(2, lambda t: _sneak(t, 0), 2),
    "sneak": Clip(0.9, lambda t: _sneak(t, 22)),
    "glide": Clip(1.6, glide),
    "sit": Clip(4, ride),
    "loose": Clip(0.6, loose),
}
