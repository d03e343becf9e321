export * from '@core/format'
