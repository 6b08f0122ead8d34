/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DCMI for one card with two chips: chip N has the physical number 4 + N. */
#include "support/stand_in.h"

#define CARD 8
#define FAILED (-8005)

struct proc_mem_info {
    int proc_id;
    unsigned long proc_mem_usage;
};

struct chip_info {
    char chip_type[32], chip_name[32], chip_ver[32];
    unsigned aicore_cnt;
};

struct stand_in stand_in;

static int status(int card, int chip)
{
    return card == CARD && !stand_in.devices[chip].lost ? 0 : FAILED;
}

int dcmi_init(void)
{
    stand_in.starts++;
    return stand_in.start_code;
}

int dcmi_get_card_list(int *card_num, int *card_list, int list_len)
{
    if (list_len < 1)
        return FAILED;
    *card_num = 1;
    card_list[0] = CARD;
    return 0;
}

int dcmi_get_device_num_in_card(int card, int *device_num)
{
    *device_num = STAND_IN_DEVICES;
    return card == CARD ? 0 : FAILED;
}

int dcmi_get_device_logic_id(int *logic_id, int card, int chip)
{
    *logic_id = chip;
    return card == CARD ? 0 : FAILED;
}

int dcmi_get_device_phyid_from_logicid(unsigned logic_id, unsigned *phy_id)
{
    *phy_id = 4 + logic_id;
    return 0;
}

int dcmi_get_device_power_info(int card, int chip, int *power)
{
    *power = (int)stand_in.devices[chip].milliwatts / 100;
    return status(card, chip);
}

int dcmi_get_device_chip_info(int card, int chip, struct chip_info *info)
{
    *info = (struct chip_info){"Ascend", "910B3", "V1", 20};
    return status(card, chip);
}

int dcmi_get_device_temperature(int card, int chip, int *temperature)
{
    *temperature = 47;
    return status(card, chip);
}

int dcmi_get_device_resource_info(int card, int chip, struct proc_mem_info *list, int *proc_num)
{
    *proc_num = stand_in.devices[chip].pid ? 2 : 0;
    for (int i = 0; i < *proc_num; i++)
        list[i] = (struct proc_mem_info){(int)stand_in.devices[chip].pid + i, 1 << 30};
    return status(card, chip);
}
