"""This module recognises the titles of columns, in English and Korean."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

# This maps each standard name to the titles that mean it. If a sheet has several of those titles,
# the earliest is preferred. A vertical bar starts a new tier of less reliable titles. Columns of
# the same tier must agree with each other, and a less reliable tier does not give the value.
_WORDS = {
    "table_id": "tableid gameid matchid 테이블id 테이블아이디 테이블번호 경기id 경기아이디 경기번호"
    " 게임id 게임아이디 게임번호 대국번호 판번호 match table 테이블 경기 대국",
    "ended_at": "endedat 종료시각 종료시간 종료일시 종료일 종료 finishedat endtime ended finished"
    " playedat datetime timestamp 경기일시 일시 date gamedate matchdate dateplayed"
    " 날짜 경기날짜 경기일자 경기일 일자",
    "time": "time 시각 시간",
    "started_at": "startedat 시작시각 시작시간 시작일시 started",
    "game": "game gamename 종목 게임종류 게임명 게임이름 게임",
    "number": "number gamenumber gameno matchnumber matchno 회차 판",
    "order": "order no 번호 순번 순서 round 라운드",
    "rated": "rated israted ranked isranked 레이팅반영 레이팅적용 레이팅여부 랭킹전",
    "account": "account | accountid playerid userid memberid 계정 계정id 아이디 선수id 회원id |"
    " player username user member 플레이어 선수 선수명 참가자 참여자 사용자 유저 회원 p"
    " | teamid | team 팀",
    "rank": "rank place placement 순위 등수 최종순위",
    "score": "score points finalscore pts goals 점수 득점 최종점수 스코어 총점",
    "result": "result outcome won iswinner 결과 승패",
    "name": "name playername nickname 이름 닉네임 성명 별명",
    "partner": "partner teammate 파트너",
    "ip": "ip ipaddress 아이피 ip주소 접속ip",
    "device": "device deviceid 기기 기기id 장치 디바이스",
    "identity": "identity identityhash 본인인증 본인인증값 본인확인값",
}
NAMES = tuple(_WORDS)
SEAT_NAMES = ("account", "rank", "score", "name", "partner", "ip", "device", "identity")

# Each title gets a preference number, and the lowest is preferred. The number is `TIER` times the
# index of the title's tier, plus the title's index in that tier.
TIER = 100
_KNOWN = {
    word: (name, TIER * tier + place)
    for name, tiers in _WORDS.items()
    for tier, words in enumerate(tiers.split("|"))
    for place, word in enumerate(words.split())
}
# In a title that names a seat, such as "home id", the word "id" means the player's id.
_OF_A_SEAT = _KNOWN | {"id": _KNOWN["playerid"]}
_NAMED_SIDES = ("home", "away", "white", "black", "홈", "원정", "백", "흑")
_SIDES = (*_NAMED_SIDES, *"abcdefgh")
WINNER = "winner"
_OUTCOMES = {WINNER: WINNER, "승자": WINNER, "우승자": WINNER, "loser": "loser", "패자": "loser"}
_SEAT_LABELS = {side: side for side in _SIDES} | _OUTCOMES
_PLACE_WORDS = {"st", "nd", "rd", "th", "place", "위", "등"}
_TOKEN = re.compile(r"[0-9]+|[a-z]+|[^\W0-9a-z_]+")
_REMARK = re.compile(r"\(.*\)|\[.*\]")
_LONGEST_TITLE = 200  # Only this many characters of a title are examined.


class Subject(Enum):
    """What the title of an unread column says that the column is about."""

    NOTE = auto()
    OCCASION = auto()  # The column names a venue or an event.
    SEATING = auto()  # The column gives the order of play, or names someone with a role.
    STATUS = auto()
    PLAYER = auto()


# These words only tell how to judge an unread column. Any other title is judged by its values.
_SUBJECT_WORDS = {
    Subject.NOTE: "note notes comment comments remark remarks memo description 비고 메모 특이사항",
    Subject.OCCASION: "venue location city country site room stadium ground club event tournament"
    " competition league season stage 장소 도시 국가 경기장 대회 대회명 행사 모임 리그 시즌",
    Subject.SEATING: "seat chair turn start starting starter board lane color colour wind dealer"
    " host referee umpire arbiter judge recorder recorded reported entered scorer mvp"
    " 자리 좌석 선 선공 딜러 심판 기록자 작성자 주최",
    Subject.STATUS: "status 상태 경기상태 진행상태",
    Subject.PLAYER: "partner teammate opponent 파트너 팀원 짝 상대",
}
_SUBJECT_OF_WORD = {
    word: subject for subject, words in _SUBJECT_WORDS.items() for word in words.split()
}
# These words show that a title such as "Opponent rating" is about a player but names none.
_PLAYER_WORDS = {*_WORDS["account"].split(), *_WORDS["name"].split(), *_SEAT_LABELS, "id", "s"}
# Beside a word for a player, these words suggest a further player, as in "Co-winner".
_FURTHER_WORDS = {"co", "second", "third", "fourth", "other", "extra", "공동", "추가"}


class Meaning(NamedTuple):
    """The meaning of a column's title. ``name`` is the standard name, such as "account".

    ``preference`` is 0 if the title is the standard name itself, and is higher for a less reliable
    synonym.

    In a sheet with a row for each game, ``seat`` labels the columns of one player, and ``place`` is
    the rank that a title such as "winner" or "2위" gives to the player in that column.
    """

    name: str
    preference: int = 0
    seat: str | None = None
    place: int | None = None


@lru_cache(maxsize=4096)
def meaning_of(title: str) -> Meaning | None:
    """Return the meaning of a title, or None if the title is not recognised.

    >>> meaning_of(" Table ID").name, meaning_of("날짜").name, meaning_of("notes")
    ('table_id', 'ended_at', None)
    >>> [(each.name, each.seat) for each in map(meaning_of, ["선수 2", "player2_score"])]
    [('account', '2'), ('score', '2')]
    """
    for text in (title, _REMARK.sub(" ", title[:_LONGEST_TITLE])):
        tokens = _tokens(text)
        if known := _KNOWN.get("".join(tokens)):
            return Meaning(*known)
        if meaning := _of_one_seat(tokens):
            return meaning
    return None


@lru_cache(maxsize=4096)
def subject_of(title: str) -> Subject | None:
    """Return what an unread column is about, if a word of its title says so.

    >>> subject_of("Host city").name, subject_of("Pos")
    ('SEATING', None)
    """
    tokens = _tokens(title)
    subject = next(filter(None, map(_SUBJECT_OF_WORD.get, tokens)), None)
    others = [token for token in tokens if token not in _SUBJECT_OF_WORD and not token.isdigit()]
    if subject is None and (rest := set(tokens) - _FURTHER_WORDS) and rest < set(tokens):
        return Subject.PLAYER if rest <= _PLAYER_WORDS else None
    return None if subject is Subject.PLAYER and set(others) - _PLAYER_WORDS else subject


def plain_title(title: str) -> str:
    """Return a title without its case, spacing and punctuation, unless nothing would remain."""
    return "".join(_tokens(title)) or title.strip()


def is_among(title: str, titles: Iterable[str]) -> bool:
    """Tell whether a title is one of the titles, apart from case, spacing and punctuation."""
    return any(plain_title(title) == plain_title(other) for other in titles)


def read_mapping(text: str) -> tuple[str, str]:
    """Read ``NAME=TITLE``, or the reverse. Raises ValueError if neither side is a known name.

    >>> read_mapping("account=Who"), read_mapping("Who=account")
    (('account', 'Who'), ('account', 'Who'))
    """
    name, equals, title = (part.strip() for part in text.partition("="))
    if equals and name not in NAMES and (title in NAMES or not meaning_of(name)):
        name, title = title, name
    if not equals or not meaning_of(name):
        raise ValueError(
            f"{text!r} is not NAME=TITLE, where NAME is one of {', '.join(NAMES)},"
            " winner, loser, or a player's column such as player1, score1 or partner1"
        )
    return name, title


def _tokens(title: str) -> list[str]:
    text = unicodedata.normalize("NFKC", title[:_LONGEST_TITLE])
    return _TOKEN.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold())


def _of_one_seat(tokens: list[str]) -> Meaning | None:
    """Return the meaning of a title that has a seat's label, such as "score 2" or "home team"."""
    labels = [token for token in tokens if token in _SEAT_LABELS or re.fullmatch("[0-9]+", token)]
    if (
        len(tokens) == 2
        and tokens[0] in (*_OUTCOMES, *_NAMED_SIDES)
        and tokens[1] in labels
        and tokens[1].isdigit()
    ):
        # "Winner 1" is the winner, and "Winner 2" is the winner's partner.
        return _of_one_seat([tokens[0]] if int(tokens[1]) == 1 else [tokens[0], "partner"])
    if len(labels) != 1:
        return None
    seat = _SEAT_LABELS.get(labels[0]) or str(int(labels[0]))
    words = [token.removeprefix("번") for token in tokens if token not in (labels[0], "번")]
    place = {WINNER: 1, "loser": 2}.get(seat)
    if seat.isdigit() and words and words[0] in _PLACE_WORDS:
        seat, place = f"place {seat}", int(seat)
        words = [word for word in words if word not in _PLACE_WORDS]
    if not words:
        return Meaning(*_KNOWN["p"], seat, place) if place or labels[0] in _NAMED_SIDES else None
    name, preference = _OF_A_SEAT.get("".join(words), ("", 0))
    if not name and _KNOWN.get(words[0], ("",))[0] == "account":  # As in "player 1 score".
        name, preference = _OF_A_SEAT.get("".join(words[1:]), ("", 0))
    return Meaning(name, preference, seat, place) if name in SEAT_NAMES else None
