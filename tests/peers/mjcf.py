"""Describes one of showhow's arm models, given as its JSON, to MuJoCo. It has no dry friction and no joint limits."""


def text(numbers):
    return " ".join(map(str, numbers))


def placed(pose):
    x, y, z, w = pose["rotation"]
    return f'pos="{text(pose["translation"])}" quat="{w} {x} {y} {z}"'


def inertial(it):
    moments = text(it["tensor"][at] for at in (0, 4, 8, 1, 2, 5))
    return f'<inertial mass="{it["mass"]}" pos="{text(it["centre"])}" fullinertia="{moments}"/>'


def describe(arm, options):
    """franka-sim takes the body `link7` for the flange."""
    bodies = f'<body name="arm_link7" {placed(arm["flange"])}>{inertial(arm["hand"]["inertia"])}</body>'
    for number, joint in reversed(list(enumerate(arm["joints"], 1))):
        hinge = f'<joint name="arm_joint{number}" armature="{joint["armature"]}" damping="{joint["damping"]}"/>'
        name = "arm_wrist" if number == 7 else f"arm_link{number}"
        bodies = f'<body name="{name}" {placed(joint["origin"])}>{inertial(joint["link"])}{hinge}{bodies}</body>'
    return f'<mujoco><option {options}/><worldbody><body name="arm_link0">{bodies}</body></worldbody></mujoco>'
