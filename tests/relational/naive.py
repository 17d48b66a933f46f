"""The paper's classifier, written for plainness alone: lists, sorting and exact fractions."""

from fractions import Fraction


def code_value(row, code):
    return int("".join(str(int(row[antigen])) for antigen in code), 2)


def points_of(members):
    """Sort each code on its own and pair by rank."""
    return list(zip(*(sorted(axis) for axis in zip(*members, strict=True)), strict=True))


def knn_credit(k):
    def credit(point, group, others):
        distances = [
            (sum((a - b) ** 2 for a, b in zip(point, other, strict=True)), label)
            for other, label in others
        ]
        radius = sorted(distances)[min(k, len(distances)) - 1][0]
        inside = [label for distance, label in distances if distance < radius]
        edge = [label for distance, label in distances if distance == radius]
        left = min(k, len(distances)) - len(inside)
        votes = {
            label: inside.count(label) + Fraction(left * edge.count(label), len(edge))
            for label in {*inside, *edge}
        }
        return shared_credit(votes, group)

    return credit


def shared_credit(votes, group):
    winners = [label for label, vote in votes.items() if vote == max(votes.values())]
    return Fraction(group in winners, len(winners))


def coherence(members, group, credit):
    points = [(point, label) for label in sorted(members) for point in points_of(members[label])]
    earned = sum(
        credit(point, group, points[:i] + points[i + 1 :])
        for i, (point, label) in enumerate(points)
        if label == group
    )
    return Fraction(earned) / len(members[group])


def classify(calls, groups, codes, row, credit):
    members = {}
    for known, group in zip(calls, groups, strict=True):
        members.setdefault(int(group), []).append([code_value(known, code) for code in codes])
    new = [code_value(row, code) for code in codes]

    def merit(group):
        joined = {**members, group: [*members[group], new]}
        rise = coherence(joined, group, credit) - coherence(members, group, credit)
        return rise, len(members[group]), -group

    return max(members, key=merit)


def leave_one_out(calls, groups, codes, credit):
    calls, groups = list(calls), list(groups)
    return sum(
        classify(calls[:i] + calls[i + 1 :], groups[:i] + groups[i + 1 :], codes, row, credit)
        == groups[i]
        for i, row in enumerate(calls)
    )
