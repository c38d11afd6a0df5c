"""The routes return moderation's dataclasses, so a new field there would become public."""

import pytest

from fairplay.web.app import create_app

# Add a field here only if every caller of its routes may see it. Otherwise mark it HIDDEN.
PUBLIC = {
    "Account": "account name status suspended_until ratings cases decisions labels",
    "AddressCheck": "barred keep_apart groups notice unreadable",
    "Appeal": "id at case_id version decision account text status judgement",
    "Case": "id status kinds accounts beneficiary score harm harm_chips summary opened_at scan"
    " claimed_by claimed_until merged_into unsupported version labels different_people trusted",
    "CaseReason": "kind accounts tables note",
    "Decision": "id case_id at actor reason terms reversed lifted",
    "Entry": "id at actor action case_id reason details",
    "ErasureResult": "seats quarantined aliases_kept open_cases message",
    "Label": "id label accounts reason author at until lifted_at",
    "MoveReport": "account cost paid gain usual thrown note",
    "Report": "id at reporter accounts reason table_id move text status case_id message reading",
}


@pytest.mark.slow
def test_responses_have_exactly_the_public_fields(sqlite_workspace):
    schemas = create_app(sqlite_workspace).openapi()["components"]["schemas"]
    for name, fields in PUBLIC.items():
        described = schemas[name]
        assert set(described["properties"]) == set(described["required"]) == set(fields.split())
