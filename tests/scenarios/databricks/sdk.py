"""Drives the sandbox with Databricks' own SDK. Arguments: host, token, cloud."""

import sys
from contextlib import contextmanager

from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.service import compute

host, token, cloud = sys.argv[1:]
workspace = WorkspaceClient(host=host, token=token, auth_type="pat")
clusters, pools = workspace.clusters, workspace.instance_pools
node_type = clusters.select_node_type(local_disk=True)
runtime = clusters.select_spark_version(long_term_support=True)


@contextmanager
def refused(kind, phrase):
    try:
        yield
    except kind as error:
        assert phrase in str(error), error
    else:
        raise AssertionError(f"not refused: {phrase}")


def check_pools():
    pool_id = pools.create(
        "warm", node_type, min_idle_instances=2, custom_tags={"team": "data"}
    ).instance_pool_id
    pool = pools.get(pool_id)
    assert pool.state == compute.InstancePoolState.ACTIVE
    assert pool.idle_instance_autotermination_minutes == 60
    assert getattr(pool, f"{cloud}_attributes") is not None

    pools.edit(pool_id, "renamed", node_type, custom_tags={})
    (pool,) = pools.list()
    assert (pool.instance_pool_name, pool.min_idle_instances) == ("renamed", 0)
    assert pool.custom_tags == {"team": "data"}
    with refused(errors.InvalidParameterValue, "not supported on existing pools"):
        pools.edit(pool_id, "renamed", "another-type")

    cluster = clusters.create_and_wait(runtime, instance_pool_id=pool_id, num_workers=1)
    assert (cluster.node_type_id, cluster.spec.node_type_id) == (node_type, None)
    assert cluster.driver_instance_pool_id == pool_id
    assert cluster.default_tags["team"] == "data"
    with refused(errors.InvalidParameterValue, "cannot be supplied"):
        clusters.create(
            runtime, instance_pool_id=pool_id, node_type_id=node_type, num_workers=1
        )
    clusters.permanent_delete(cluster.cluster_id)

    pools.delete(pool_id)
    assert pools.get(pool_id).state == compute.InstancePoolState.DELETED
    with refused(errors.ResourceDoesNotExist, "Can't find an instance pool"):
        pools.get("no-such-pool")


def check_lifecycle():
    cluster = clusters.create_and_wait(
        runtime,
        node_type_id=node_type,
        num_workers=1,
        spark_env_vars={"A": "1"},
        data_security_mode=compute.DataSecurityMode.DATA_SECURITY_MODE_DEDICATED,
    )
    cluster_id, started = cluster.cluster_id, cluster.last_restarted_time
    assert cluster.data_security_mode == compute.DataSecurityMode.SINGLE_USER
    assert cluster.single_user_name == workspace.current_user.me().user_name
    assert getattr(cluster, f"{cloud}_attributes").availability is not None

    cluster = clusters.resize_and_wait(cluster_id, num_workers=3)
    assert (cluster.num_workers, cluster.last_restarted_time) == (3, started)

    renamed = compute.UpdateClusterResource(cluster_name="etl")
    cluster = clusters.update_and_wait(cluster_id, "cluster_name", cluster=renamed)
    assert (cluster.cluster_name, cluster.spark_env_vars) == ("etl", {"A": "1"})
    assert cluster.last_restarted_time > started

    cluster = clusters.delete_and_wait(cluster_id)
    assert cluster.termination_reason.code == compute.TerminationReasonCode.USER_REQUEST
    with refused(errors.InvalidState, "unexpected state"):
        clusters.resize(cluster_id, num_workers=2)
    clusters.edit(cluster_id, runtime, node_type_id=node_type, num_workers=2)
    cluster = clusters.get(cluster_id)
    assert (cluster.state, cluster.spark_env_vars) == (compute.State.TERMINATED, None)
    assert clusters.start_and_wait(cluster_id).state == compute.State.RUNNING

    check_libraries(cluster_id)

    clusters.pin(cluster_id)
    with refused(errors.InvalidParameterValue, "unpin the cluster first"):
        clusters.permanent_delete(cluster_id)
    clusters.unpin(cluster_id)
    clusters.permanent_delete(cluster_id)
    with refused(errors.ResourceDoesNotExist, "does not exist"):
        clusters.get(cluster_id)


def check_libraries(cluster_id):
    def pypi(package):
        return [compute.Library(pypi=compute.PythonPyPiLibrary(package))]

    def statuses():
        found = workspace.libraries.cluster_status(cluster_id)
        return [(each.library.pypi.package, each.status.value) for each in found]

    workspace.libraries.install(cluster_id, pypi("tqdm==1"))
    workspace.libraries.uninstall(cluster_id, pypi("tqdm==1"))
    workspace.libraries.install(cluster_id, pypi("tqdm==2"))
    assert statuses() == [("tqdm==1", "UNINSTALL_ON_RESTART"), ("tqdm==2", "FAILED")]
    clusters.restart_and_wait(cluster_id)
    assert statuses() == [("tqdm==2", "INSTALLED")]
    (listed,) = workspace.libraries.all_cluster_statuses()
    assert listed.cluster_id == cluster_id


def check_listing():
    made = [
        clusters.create(runtime, node_type_id=node_type, num_workers=1).cluster_id
        for _ in range(5)
    ]
    assert [each.cluster_id for each in clusters.list(page_size=2)] == made

    clusters.pin(made[3])
    sources = [compute.ClusterSource.UI, compute.ClusterSource.API]
    pinned = compute.ListClustersFilterBy(cluster_sources=sources, is_pinned=True)
    assert [each.cluster_id for each in clusters.list(filter_by=pinned)] == [made[3]]


def check_refusals():
    stranger = WorkspaceClient(host=host, token="wrong", auth_type="pat")
    with refused(errors.PermissionDenied, "Invalid access token"):
        list(stranger.instance_pools.list())
    with refused(errors.BadRequest, "Unknown field body.no_wait"):
        workspace.api_client.do(
            "POST", "/api/2.1/clusters/create", body={"no_wait": True}
        )


check_pools()
check_lifecycle()
check_listing()
check_refusals()
