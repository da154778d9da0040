"""`crosscam check`, and a city's own Kafka: TLS, a password, its own names, and no admin rights."""

import cv2
import msgspec
import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from tests import broker
from tests.ports import free_port
from tests.rtsp import PASSWORD
from tests.services import until, write_site
from tests.traffic import corridor


def findings(crosscam, site, status=2):
    done = crosscam("check", site, "--to", site.parent / "snapshots", status=status)
    assert not any(secret in done.stdout + done.stderr for secret in (PASSWORD, broker.PASSWORD, "mistaken"))
    return {line[6:].partition(": ")[0]: line for line in done.stdout.splitlines()}


def test_check_tells_each_fault_apart_and_saves_a_snapshot_of_what_works(crosscam, rtsp, postgres, footage, tmp_path):
    sources = {
        "../good": rtsp.url("h264"),
        "hls": rtsp.hls_url("h265"),
        "file": str(footage / "whole" / "market.avi"),
        "password": rtsp.url("h264", "mistaken"),
        "port": f"rtsp://127.0.0.1:{free_port()}/a",
        "variable": "rtsp://a:${NOT_SET}@127.0.0.1/a",
    }
    cameras = {name: {"source": source} for name, source in sources.items()}
    found = findings(crosscam, write_site(tmp_path / "site.yaml", cameras=cameras, store=postgres.new_database()))
    assert {subject for subject, line in found.items() if line.startswith("ok")} == {
        "camera ../good",
        "camera hls",
        "camera file",
        "store",
    }
    assert "user name or the password" in found["camera password"]
    assert "Nothing listens" in found["camera port"]
    assert "NOT_SET" in found["camera variable"]
    assert [cv2.imread(str(each)).shape[1] for each in (tmp_path / "snapshots").iterdir()] == [480] * 3


@pytest.mark.xdist_group("kafka")
def test_city_kafka_is_used_as_it_is_with_no_admin_rights(crosscam, kafka, start, tmp_path):
    section = kafka.section() | {"servers": f"127.0.0.1:{kafka.ports['city']}"}
    section["groups"] = {"workers": "city-workers", "matchers": "city-matchers"}
    files = {"ca": "certificate.pem", "certificate": "certificate.pem", "key": "key.pem"}
    section["tls"] = {name: str(kafka.folder / file) for name, file in files.items()}
    section["sasl"] = {"mechanism": "SCRAM-SHA-512", "username": broker.USER, "password": "mistaken"}
    site, topics = write_site(tmp_path / "site.yaml", kafka=section), section["topics"]
    assert "user name and password" in findings(crosscam, site)["Kafka"]

    section["sasl"]["password"] = broker.PASSWORD
    write_site(site, kafka=section)
    assert "may not use the topic" in crosscam.refuses("matcher", site, "--out", tmp_path / "run")
    rights = [(ResourceType.GROUP, group, ACLOperation.READ) for group in section["groups"].values()]
    operations = (ACLOperation.READ, ACLOperation.WRITE, ACLOperation.DESCRIBE_CONFIGS)
    rights += [(ResourceType.TOPIC, topic, each) for topic in topics.values() for each in operations]
    with kafka.admin() as admin:
        user, allow = f"User:{broker.USER}", ACLPermissionType.ALLOW
        admin.create_acls([ACL(user, "*", each, allow, ResourcePattern(kind, name)) for kind, name, each in rights])
        brief = {"configs": {"retention.ms": "36000000", "segment.ms": "3600000"}}
        admin.create_topics({topics["sightings"]: brief, topics["journeys"]: brief, topics["dead_letters"]: {}})
        found = findings(crosscam, site)
        assert found.get(f"topic {topics['sightings']}", "").startswith("ok"), found
        assert "longer than 72 hours" in found[f"topic {topics['dead_letters']}"]
        assert "may not create it" in found[f"topic {topics['cameras']}"]
        admin.create_topics([topics["cameras"]], wait_for_metadata=True)

    matcher, worker = start("matcher", site, "--out", tmp_path / "run"), start("worker", site, "--spool", tmp_path)
    kafka.send(topics["sightings"], list(map(msgspec.json.encode, corridor())))
    until(lambda: matcher.total("links_total") > 100)
    worker.ready()
    assert kafka.messages(topics["journeys"])
