# SPDX-License-Identifier: GPL-2.0-or-later
"""Where in Slurm's source the original of each declaration in plugins/slurm/ is."""
from dataclasses import dataclass, field


@dataclass
class Original:
    """`file` is below src/; of several, the first that exists counts."""
    file: str
    name: str = ""  # if it is not ours
    whole: bool = False  # of a struct: nothing may follow the members that we know
    renamed: dict[str, str] = field(default_factory=dict)  # members, as patterns
    until: tuple[int, int] = (99, 0)


def interface(name: str) -> str:
    return f"interfaces/{name} common/slurm_{name} common/{name}"


GRES = interface("gres.h")
JOBACCT = interface("jobacct_gather.c")
JOBCOMP = interface("jobcomp.c")
PROFILE = interface("acct_gather_profile.h")
SPANK = "common/spank.c common/plugstack.c"
STEPD_INIT = "slurmd/common/slurmstepd_init.h"
STEP_RECORD = "slurmd/slurmstepd/slurmstepd_job.h"

# A function that Slurm exports under an alias has that name only in its C file.
ORIGINALS = {
    "slurm_conf": Original("common/read_config.h"),
    "slurm_get_extra_conf_path": Original("common/read_config.c"),
    "struct slurm_key_pair": Original("common/read_config.c", "config_key_pair_t", True),
    "slurm_xcalloc": Original("common/xmalloc.c"),
    "slurm_xfree": Original("common/xmalloc.c"),
    "slurm_xsize": Original("common/xmalloc.c"),
    "slurm_xstrdup": Original("common/xstring.c"),
    "slurm_xstrdup_printf": Original("common/xstring.c"),
    "SLURM_LIST_MAGIC": Original("common/list.c", "LIST_MAGIC"),
    "slurm_list_for_each": Original("common/list.c"),
    "slurm_bit_test": Original("common/bitstring.c"),
    "slurm_bit_size": Original("common/bitstring.c"),
    "plugin_load_and_link": Original("common/plugin.h"),
    "plugin_unload": Original("common/plugin.h"),
    "assoc_mgr_find_tres_pos": Original("common/assoc_mgr.h"),
    "g_tres_count": Original("common/assoc_mgr.h"),
    "struct slurm_buffer": Original("common/pack.c", "buf_t"),
    "slurm_init_buf": Original("common/pack.c"),
    "slurm_free_buf": Original("common/pack.c"),
    "vxstrfmt": Original("common/log.h"),
    "mins2time_str": Original("common/parse_time.h"),
    "job_state_string": Original("common/slurm_protocol_defs.h"),

    "SLURM_SPANK_MAGIC": Original(SPANK, "SPANK_MAGIC"),
    "SLURM_SPANK_REMOTE": Original(SPANK, "S_TYPE_REMOTE"),
    "struct spank_stack": Original(SPANK),
    "struct spank_handle": Original(SPANK, whole=True),

    "SLURM_PROFILE_NO_PARENT": Original(PROFILE, "NO_PARENT"),
    "SLURM_PROFILE_UINT64": Original(PROFILE, "PROFILE_FIELD_UINT64"),
    "struct slurm_profile_field": Original(PROFILE, "acct_gather_profile_dataset_t", True),
    "acct_gather_profile_g_create_dataset": Original(PROFILE),
    "acct_gather_profile_g_add_sample_data": Original(PROFILE),
    "acct_gather_suspend_test": Original(interface("acct_gather.h")),

    "struct slurm_gres_device": Original(GRES, "gres_device_t"),
    "struct slurm_gres_job": Original(GRES, "gres_job_state_t"),
    "struct slurm_gres_state": Original(GRES, "gres_state_t", renamed={"job": "gres_data"}),
    "gres_g_get_devices": Original(GRES),
    "SLURM_GRES_BITMAP": Original(
        GRES, "GRES_JOB_DATA_BITMAP == GRES_STEP_DATA_BITMAP ? GRES_JOB_DATA_BITMAP : -1",
        until=(22, 5)),
    "gres_get_job_info": Original(GRES, until=(22, 5)),
    "gres_get_step_info": Original(GRES, until=(22, 5)),

    "SLURM_TRES_ENERGY_AT": Original(JOBACCT, "TRES_ARRAY_ENERGY"),
    "SLURM_TRES_ENERGY_ID": Original(JOBACCT, "TRES_ENERGY"),
    "struct slurm_jobacct": Original(JOBACCT, "struct jobacctinfo", True, {"step": "job|step"}),

    "struct slurm_jobcomp_record": Original(JOBCOMP, "jobcomp_job_rec_t", True),
    "jobcomp_destroy_job": Original(JOBCOMP),

    "slurm_pack_conf_fn": Original(STEPD_INIT, "&pack_slurmd_conf_lite"),
    "slurm_abs_to_mac_fn": Original("slurmd/common/xcpuinfo.h", "&xcpuinfo_abs_to_mac"),
}

# Declared in plugins/slurm/, and checked as part of something else.
PARTS = {"struct slurm_tres_usage", "SLURM_JOBCOMP_HAS_EVENTS", "SLURM_JOBCOMP_LOCATION",
         "SLURM_JOBCOMP_PASS_LOCATION"}


def follows(first: str, second: str) -> str:
    place = "__builtin_offsetof(stepd_step_rec_t, {})"
    return f"{place.format(second)} == {place.format(first)} + sizeof(void *)"


# What the code takes for granted without declaring it. Each is true in Slurm's source.
ASSUMPTIONS = [
    Original(STEP_RECORD, follows("job_alloc_cores", "step_alloc_cores")),
    Original(STEP_RECORD, follows("step_alloc_cores", "job_gres_list")),
    Original(STEP_RECORD, follows("job_gres_list", "step_gres_list")),
    Original("common/list.c", "__builtin_offsetof(struct xlist, magic) == 0"),
    Original(STEPD_INIT, "__builtin_types_compatible_p(__typeof__(conf), slurmd_conf_t *)"),
    Original("slurmctld/slurmctld.h",
             "__builtin_types_compatible_p(__typeof__(test_config), bool)", until=(23, 2)),
]

# Each plugin, and the file whose `syms` lists the entry points, in the order of that struct.
PLUGINS = {
    "acct_gather_energy/plugin.c": Original(interface("acct_gather_energy.c"),
                                            "slurm_acct_gather_energy_ops_t"),
    "jobacct_gather/plugin.c": Original(JOBACCT, "slurm_jobacct_gather_ops_t"),
    "jobcomp/plugin.c": Original(JOBCOMP, "slurm_jobcomp_ops_t"),
    "spank/plugin.c": Original(SPANK, "struct spank_plugin_operations"),
}

# Files that call another plugin through a struct in the order of their `names`.
CALLERS = {
    "jobacct_gather/plugin.c": ("stock", PLUGINS["jobacct_gather/plugin.c"]),
    "jobcomp/forward.c": ("other", PLUGINS["jobcomp/plugin.c"]),
}

# The release from which a caller asks for each.
LATER_ENTRIES = {"jobacct_gather_p_stat_job": (26, 5)}
