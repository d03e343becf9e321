/** The id and the preset of the provider whose models run on this computer. */
export const ON_DEVICE_ID = 'on-device'
