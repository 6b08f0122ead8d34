/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the things in a snapshot are called, the same in every format. */
#include "sjoule/names.h"

#include <pwd.h>
#include <string.h>

#include "base/units.h"
#include "sensors/sensors.h"

enum group group_of(const struct sj_snapshot_sensor *sensor)
{
    if (*sensor->device.name)
        return GROUP_DEVICE;
    if (sensor->package < 0 || sensor->kind == SJ_KIND_NODE || sensor->kind == SJ_KIND_PLATFORM)
        return GROUP_METER;
    return GROUP_SOCKET;
}

static struct name plain_name(const struct sj_snapshot_sensor *sensor)
{
    const char *kind = sj_kind_name(sensor->kind);
    struct name name;

    if (*sensor->device.name)
        snprintf(name.text, sizeof(name.text), "%s", sensor->device.name);
    else if (sensor->package < 0)
        snprintf(name.text, sizeof(name.text), "%s", kind);
    else
        snprintf(name.text, sizeof(name.text), sensor->die > 0 ? "%s%d.%d" : "%s%d", kind,
                 sensor->package, sensor->die);
    for (char *c = name.text; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("#\"\\", *c))
            *c = '_';
    return name;
}

void name_sensors(const struct sj_snapshot *snapshot, struct name names[SJ_MAX_CHANNELS])
{
    for (uint32_t i = 0; i < snapshot->nsensors; i++)
        names[i] = plain_name(&snapshot->sensors[i]);
    for (uint32_t i = snapshot->nsensors; i-- > 0;) {
        size_t length = strlen(names[i].text);
        unsigned earlier = 0;
        for (uint32_t other = 0; other < i; other++)
            earlier += !strcmp(names[other].text, names[i].text);
        if (earlier)
            snprintf(names[i].text + length, sizeof(names[i].text) - length, "#%u", earlier + 1);
    }
}

struct name process_name(const struct sj_root *root, int32_t pid)
{
    struct name name;

    if (sj_root_line(root, name.text, sizeof(name.text), "/proc/%d/comm", pid) < 0)
        *name.text = '\0';
    return name;
}

/* A node has many jobs of few users, and a look-up may go over the network. */
struct name user_name(uint32_t uid)
{
    static struct known {
        uint32_t uid;
        uint64_t until_ns;
        struct name name;
    } users[1021];
    struct known *known = &users[uid % SJ_COUNT(users)];

    if (known->uid != uid || sj_now_ns() >= known->until_ns) {
        const struct passwd *user = getpwuid(uid);
        *known = (struct known){uid, sj_now_ns() + 60 * SJ_SECOND, {""}};
        snprintf(known->name.text, sizeof(known->name.text), "%s", user ? user->pw_name : "");
    }
    return known->name;
}
